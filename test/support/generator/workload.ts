import { type Draw, drawsOf, generatePodTemplate, pick } from "./pod-template.js";

const selector = { matchLabels: { app: "web" } };
const BOUNDS = [
  undefined,
  {},
  { type: "RollingUpdate" },
  { rollingUpdate: { maxUnavailable: "50%" } },
  { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
];
const finishing = (template) => ({ ...template, spec: { ...template.spec, restartPolicy: "Never" } });

/** Per kind: its apiVersion, its spec around a template, and the choices for its other fields. */
const KINDS: Record<string, [string, (template: any) => object, Record<string, unknown[]>]> = {
  Deployment: [
    "apps/v1",
    (template) => ({ selector, template }),
    {
      strategy: [...BOUNDS, { type: "Recreate" }],
      paused: [undefined, false, true],
      minReadySeconds: [undefined, 0, 5],
      revisionHistoryLimit: [undefined, 0, 10],
      progressDeadlineSeconds: [undefined, 60],
    },
  ],
  StatefulSet: [
    "apps/v1",
    (template) => ({ selector, template, serviceName: "web" }),
    {
      updateStrategy: [
        undefined,
        { type: "OnDelete" },
        { rollingUpdate: { partition: 1 } },
        { type: "RollingUpdate", rollingUpdate: {} },
      ],
      persistentVolumeClaimRetentionPolicy: [undefined, {}, { whenScaled: "Delete" }],
      ordinals: [undefined, {}, { start: 1 }],
      podManagementPolicy: [undefined, "OrderedReady", "Parallel"],
    },
  ],
  DaemonSet: ["apps/v1", (template) => ({ selector, template }), { updateStrategy: [...BOUNDS, { type: "OnDelete" }] }],
  ReplicaSet: ["apps/v1", (template) => ({ selector, template }), { replicas: [0, 1, 2] }],
  ReplicationController: ["v1", (template) => ({ template }), { selector: [undefined, { app: "web" }] }],
  CronJob: [
    "batch/v1",
    (template) => ({ schedule: "@daily", jobTemplate: { spec: { template: finishing(template) } } }),
    {
      suspend: [undefined, false, true],
      concurrencyPolicy: [undefined, "", "Forbid"],
      failedJobsHistoryLimit: [undefined, 0, 1],
    },
  ],
  Job: [
    "batch/v1",
    (template) => ({ selector, manualSelector: true, template: finishing(template) }),
    {
      parallelism: [undefined, 1, 2],
      completions: [undefined, 1, 2],
      backoffLimit: [undefined, 0, 6],
      suspend: [undefined, true],
    },
  ],
};

function generateWorkload(kind: string, name: string, draw: Draw) {
  const [apiVersion, around, choices] = KINDS[kind]!;
  const others = Object.entries(choices).map(([field, values]) => [field, pick(draw, field, values)]);
  const metadata = {
    name,
    namespace: "default",
    labels: pick(draw, "labels", [undefined, { a: "b" }, { a: "c", d: "" }]),
  };
  return JSON.parse(
    JSON.stringify({
      apiVersion,
      kind,
      metadata,
      spec: { ...around(generatePodTemplate(draw)), ...Object.fromEntries(others) },
    }),
  );
}

/** A workload and an edit of it. Kinds, modes and hosts take turns, so that every combination comes up. */
export function generateCase(seed: number) {
  const kind = Object.keys(KINDS)[seed % 7]!;
  const [before, after] = [0, 1].map((edit) => generateWorkload(kind, `case-${seed}`, drawsOf(seed, edit)));
  const mode: "shared" | "exclusive" = seed % 4 === 0 ? "exclusive" : "shared";
  return { seed, before, after, mode, hidesManagedFields: seed % 4 === 1 };
}
