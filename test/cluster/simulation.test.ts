import type { KubeObject, TypedPorts } from "deploywright";
import {
  buildDaemonSet,
  buildDeployment,
  buildJob,
  buildNode,
  buildReplicationController,
  buildStatefulSet,
  type BuiltWorkload,
  type ControlPlane,
  createTestCluster,
  type PodRule,
  simulateWorkloads,
  startControlPlane,
} from "deploywright/testing";
import { eventually } from "../support/eventually.js";

// Each story is told twice: to the simulation, and to the real controllers with only the kubelet simulated.

const DEADLINE_SECONDS = 15;
const pods: PodRule = ({ spec }) => (spec.containers[0]!.image!.startsWith("bad") ? "fail" : undefined);
const nodes = ["a", "b", "c"].map((name) => buildNode(name, { labels: { pool: name === "c" ? "batch" : "web" } }));

/** A change to the workload, or time in which its deadline passes. */
type Step = ((workload: any) => void) | "deadline";

const image =
  (name: string): Step =>
  (workload) =>
    (workload.spec.template.spec.containers[0].image = name);
const spec =
  (fields: object): Step =>
  (workload) =>
    Object.assign(workload.spec, fields);
const deployment = (replicas: number, fields: object = {}) =>
  buildDeployment("web", { image: "v1", replicas, spec: fields });
const cause: Step = (workload) => (workload.metadata.annotations["kubernetes.io/change-cause"] = "a test");

const STORIES: [name: string, workload: BuiltWorkload, steps: Step[]][] = [
  ["a good rollout", deployment(4), [image("v2"), cause, image("v3")]],
  ["a stuck rollout", deployment(4, { progressDeadlineSeconds: DEADLINE_SECONDS }), [image("bad"), "deadline"]],
  ["a superseded rollout", deployment(5), [image("bad"), image("bad-again"), image("v3")]],
  ["a return to an earlier template", deployment(2), [image("v2"), image("v1"), image("v2"), image("v1")]],
  ["scaling in the middle of a rollout", deployment(10), [image("bad"), spec({ replicas: 15 }), spec({ replicas: 6 })]],
  ["scaling to nothing and back", deployment(2), [spec({ replicas: 0 }), image("v2"), spec({ replicas: 3 })]],
  [
    "a paused rollout",
    deployment(2),
    [spec({ paused: true }), image("v2"), spec({ replicas: 3 }), spec({ paused: false })],
  ],
  [
    "Recreate",
    deployment(3, { strategy: { type: "Recreate" }, revisionHistoryLimit: 1 }),
    [image("bad"), image("v3"), image("v4")],
  ],
  [
    "a ReplicationController",
    buildReplicationController("web", { image: "v1", replicas: 2 }),
    [image("bad"), spec({ replicas: 4 }), spec({ replicas: 3 })],
  ],
  [
    "a StatefulSet",
    buildStatefulSet("web", {
      image: "v1",
      replicas: 3,
      spec: {
        volumeClaimTemplates: [
          {
            metadata: { name: "data" },
            spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
          },
        ],
      },
    }),
    [
      spec({ updateStrategy: { rollingUpdate: { partition: 2 } } }),
      image("v2"),
      spec({ updateStrategy: {} }),
      spec({ replicas: 2 }),
      image("v1"),
      image("bad"),
    ],
  ],
  [
    "a DaemonSet",
    buildDaemonSet("web", {
      image: "v1",
      podSpec: { nodeSelector: { pool: "web" }, tolerations: [{ operator: "Exists" }] },
    }),
    [image("v2"), image("bad"), image("v1")],
  ],
  ["a Job that succeeds", buildJob("web", { image: "v1", spec: { completions: 3, parallelism: 2 } }), []],
  ["a Job that fails", buildJob("web", { image: "bad", spec: { backoffLimit: 0 } }), []],
];

async function change(client: TypedPorts, workload: BuiltWorkload, step: Exclude<Step, string>): Promise<void> {
  await eventually(async () => {
    const live = (await client.get({ ...workload, ...workload.metadata }))!;
    step(live);
    await client.update(live);
  });
}

/** The workload and all that it has made, with each template's hash replaced by its image, and no times or uids. */
async function outcomeOf(client: TypedPorts, workload: BuiltWorkload): Promise<unknown> {
  const { namespace } = workload.metadata;
  const list = async (apiVersion: string, kind: string): Promise<any[]> =>
    (await client.list({ apiVersion, kind, namespace })).items;
  const [live] = await list(workload.apiVersion, workload.kind);
  const history = [...(await list("apps/v1", "ReplicaSet")), ...(await list("apps/v1", "ControllerRevision"))];
  const imageOf = (object: any): string => ((object.data ?? object).spec.template ?? object).spec.containers[0].image;
  const owners = ({ metadata }: KubeObject) => metadata.ownerReferences?.map(({ uid: _, ...reference }) => reference);
  const sorted = (items: object[]) =>
    items
      .map((item) => JSON.stringify(item))
      .sort()
      .map((text) => JSON.parse(text));

  const outcome = {
    generation: live.metadata.generation,
    annotations: live.metadata.annotations,
    status: live.status,
    history: history
      .sort((a, b) => imageOf(a).localeCompare(imageOf(b)))
      .map((entry) => {
        const { name, labels, annotations } = entry.metadata;
        // How many steps a ReplicaSet took to its size depends on timing.
        const status = entry.status && {
          ...entry.status,
          observedGeneration: entry.status.observedGeneration === entry.metadata.generation,
        };
        return { name, labels, annotations, owners: owners(entry), revision: entry.revision, spec: entry.spec, status };
      }),
    pods: sorted(
      (await list("v1", "Pod")).map((pod) => [
        imageOf(pod),
        pod.status.phase,
        pod.spec.hostname ?? "",
        Object.keys(pod.metadata.labels).sort(),
      ]),
    ),
    claims: (await list("v1", "PersistentVolumeClaim")).map(({ metadata }) => [metadata.name, metadata.labels]),
  };
  let text = JSON.stringify(outcome, (key, value) => {
    if (key === "conditions") return [...value].sort((a, b) => a.type.localeCompare(b.type));
    if (key === "uncountedTerminatedPods" || key === "terminating" || (key === "creationTimestamp" && value === null))
      return undefined;
    return key.endsWith("Time") ? "<time>" : value;
  });
  for (const entry of history)
    text = text.replaceAll(entry.metadata.name.slice("web-".length), `<hash of ${imageOf(entry)}>`);
  return JSON.parse(text);
}

let plane: ControlPlane;
let kubelet: Promise<void>;
const stop = new AbortController();

beforeAll(async () => {
  plane = await startControlPlane({ controllers: true });
  for (const node of nodes) await plane.client.create(node);
  kubelet = simulateWorkloads(plane.client, { controllers: false, pods }).run(stop.signal);
}, 240_000);

afterAll(async () => {
  stop.abort();
  await kubelet;
  await plane?.stop();
});

test.each(STORIES)(
  "%s ends each step as on the real control plane",
  async (name, template, steps) => {
    const namespace = name.toLowerCase().replaceAll(" ", "-");
    const workload = { ...template, metadata: { ...template.metadata, namespace } };
    const cluster = createTestCluster({ objects: [...nodes, workload], pods });
    await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
    await plane.client.create(workload);

    for (const [index, step] of [undefined, ...steps].entries()) {
      if (step === "deadline") await cluster.advance(DEADLINE_SECONDS * 1000);
      else if (step) for (const client of [cluster.admin, plane.client]) await change(client, workload, step);
      await cluster.settle();
      // On a slow machine the real deadline could pass before the state ahead of it is seen.
      if (steps[index] === "deadline") continue;
      const simulated = { step: index, outcome: await outcomeOf(cluster.admin, workload) };
      await eventually(
        async () => expect(simulated).toEqual({ step: index, outcome: await outcomeOf(plane.client, workload) }),
        { intervalMs: 200 },
      );
    }
  },
  300_000,
);
