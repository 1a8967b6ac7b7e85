import type { FullClient } from "deploywright";
import { createRandom } from "../../packages/store/src/context/uids.js";

export const WIDGET_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "widgets", kind: "Widget" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

type Pick = <T>(...choices: T[]) => T;
type Sample = {
  apiVersion: string;
  kind: string;
  body(pick: Pick, seed: number, name: string): object;
  status?(pick: Pick): object;
  fields?: string[];
};

const selector = { matchLabels: { app: "web" } };
const rarely = <T>(pick: Pick, usual: T, rare: T) => pick(usual, usual, usual, usual, usual, usual, usual, rare);

function template(pick: Pick, restartPolicy?: string) {
  const app = {
    name: "app",
    image: pick("web:1", "web:2", "web"),
    args: pick(undefined, ["a"], ["a", "b"]),
    env: pick(
      undefined,
      [{ name: "A", value: "1" }],
      [{ name: "B" }, { name: "A", value: "2" }],
      [
        { name: "A", value: "1" },
        { name: "A", value: "2" },
      ],
      [{ name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
    ),
    ports: pick(undefined, [{ containerPort: 80 }], [{ containerPort: 53, protocol: "UDP" }, { containerPort: 53 }]),
    resources: pick<object | undefined>(
      undefined,
      { limits: { memory: "1Gi" } },
      { limits: { memory: "1073741824" } },
      { requests: { cpu: 0.5 } },
    ),
    readinessProbe: pick<object | undefined>(
      undefined,
      undefined,
      { httpGet: { port: 80 } },
      { exec: { command: ["true"] } },
    ),
  };
  return {
    metadata: { labels: { app: "web" }, annotations: pick(undefined, undefined, { note: "x" }) },
    spec: {
      restartPolicy,
      containers: pick<object[]>([app], [app], [app, { name: "side", image: "side:1" }]),
      nodeSelector: pick(undefined, undefined, { disk: "ssd" }),
      volumes: pick<object[] | undefined>(undefined, [{ name: "v" }], [{ name: "v", configMap: { name: "c" } }]),
    },
  };
}

const fixed: Pick = (...choices) => choices[0]!;
const replicas = (pick: Pick) => rarely(pick, pick(undefined, 0, 1, 3), -1);
const counts = (pick: Pick) => ({
  replicas: pick(2, 3),
  readyReplicas: pick(undefined, 1),
  observedGeneration: pick(undefined, 1),
});
const conditions = (pick: Pick) =>
  pick(undefined, [
    {
      type: "Ready",
      status: pick("True", "False"),
      reason: "Seen",
      message: "m",
      lastTransitionTime: "2026-01-01T00:00:00Z",
    },
  ]);

function serviceSpec(pick: Pick, seed: number, name: string) {
  const round = Math.floor(seed / SAMPLES.length);
  // The server panics on an update that makes a PreferDualStack Service headless, so no sequence has both.
  const [headless, dualStack] = round % 2 === 0 ? ["None", undefined] : [undefined, "PreferDualStack"];
  // Each name has its own address: the server has been seen to give a terminating Service's to another.
  const address = `10.96.0.${20 + ((round * 4 + NAMES.indexOf(name)) % 230)}`;
  const type = pick(undefined, "ClusterIP", "NodePort", "NodePort", "LoadBalancer", "LoadBalancer", "ExternalName");
  if (type === "ExternalName") return { type, externalName: "example.com" };
  const isExposed = type === "NodePort" || type === "LoadBalancer";
  // Stated values come from the bands that the server gives out last, and no two sequences share one.
  const nodePort = isExposed ? pick(undefined, undefined, 30000 + (round % 80)) : undefined;
  return {
    type,
    selector: pick(undefined, { app: "web" }, { app: "db" }),
    clusterIP: pick(undefined, undefined, undefined, undefined, isExposed ? undefined : headless, address),
    ports: pick<object[]>(
      [{ port: 80, nodePort }],
      [
        { name: "a", port: 80, nodePort },
        { name: "b", port: 81 },
      ],
      [
        { name: "b", port: 53 },
        { name: "a", port: 53, protocol: "UDP" },
      ],
    ),
    externalTrafficPolicy: isExposed ? pick(undefined, "Local") : undefined,
    sessionAffinity: pick(undefined, undefined, "ClientIP"),
    ipFamilyPolicy: pick(undefined, undefined, undefined, dualStack),
  };
}

const SAMPLES: Sample[] = [
  {
    apiVersion: "v1",
    kind: "ConfigMap",
    body: (pick) => ({
      data: pick<object | undefined>(undefined, { a: "1" }, { a: "2", constructor: "x" }),
      immutable: rarely(pick, undefined, true),
    }),
  },
  {
    apiVersion: "v1",
    kind: "Secret",
    fields: ["type=Opaque"],
    body: (pick) => ({
      type: rarely(pick, undefined, "example.com/own"),
      stringData: pick(undefined, { a: "1" }),
      data: pick<object | undefined>(undefined, { a: "MQ==" }, { b: "Mg==" }),
    }),
  },
  {
    apiVersion: "v1",
    kind: "Service",
    fields: ["spec.type=NodePort", "spec.clusterIP!=None"],
    body: (pick, seed, name) => ({ spec: serviceSpec(pick, seed, name) }),
    status: (pick) => ({ conditions: conditions(pick) }),
  },
  {
    apiVersion: "apps/v1",
    kind: "Deployment",
    body: (pick) => ({
      spec: {
        replicas: replicas(pick),
        selector: rarely<object>(pick, selector, { matchLabels: { app: "db" } }),
        strategy: pick(undefined, { type: "Recreate" }),
        template: template(pick),
      },
    }),
    status: (pick) => ({ ...counts(pick), conditions: conditions(pick) }),
  },
  {
    apiVersion: "example.com/v1",
    kind: "Widget",
    body: (pick) => ({
      spec: pick<unknown>(
        undefined,
        {},
        { size: 1 },
        { size: 2, parts: [{ name: "a" }] },
        { size: { min: 1 }, parts: [] },
      ),
      extra: pick(undefined, "x"),
    }),
    status: (pick) => ({ phase: pick("New", "Ready"), conditions: conditions(pick) }),
  },
  {
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    body: (pick) => ({
      spec: { replicas: replicas(pick), serviceName: rarely(pick, "web", "db"), selector, template: template(pick) },
    }),
    status: counts,
  },
  {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    body: (pick) => ({ spec: { selector, minReadySeconds: pick(0, 5), template: template(pick(pick, fixed)) } }),
    status: (pick) => ({ numberReady: pick(0, 1), desiredNumberScheduled: pick(1, 2) }),
  },
  {
    apiVersion: "v1",
    kind: "ReplicationController",
    fields: ["status.replicas=0"],
    body: (pick) => ({
      spec: { replicas: replicas(pick), selector: pick(undefined, { app: "web" }), template: template(pick) },
    }),
    status: counts,
  },
  {
    apiVersion: "batch/v1",
    kind: "Job",
    fields: ["status.successful=0"],
    body: (pick) => ({
      spec: {
        backoffLimit: pick(undefined, 0),
        suspend: pick(undefined, true),
        template: template(rarely(pick, fixed, pick), "Never"),
      },
    }),
    status: (pick) => ({ active: pick(0, 1) }),
  },
  {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    body: (pick) => ({
      spec: { holderIdentity: pick(undefined, "", "a"), renewTime: pick(undefined, "2026-01-01T00:00:00.000000Z") },
    }),
  },
  {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    body: (pick) => ({ spec: { selector: pick<object>(selector, {}), minAvailable: pick<unknown>(1, "50%") } }),
    status: (pick) => ({ currentHealthy: pick(0, 1) }),
  },
  {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "Role",
    body: (pick) => ({
      rules: pick(undefined, [{ apiGroups: [""], resources: ["pods"], verbs: pick(["get"], ["get", "list"]) }]),
    }),
  },
  {
    apiVersion: "v1",
    kind: "Pod",
    fields: ["status.phase=Pending", "spec.nodeName=", "spec.restartPolicy!=Always"],
    body: (pick) => ({
      spec: { containers: [{ name: "app", image: pick("web:1", "web:2"), resources: { limits: { cpu: 1 } } }] },
    }),
    status: (pick) => ({ phase: pick("Pending", "Running"), conditions: conditions(pick) }),
  },
  {
    apiVersion: "batch/v1",
    kind: "CronJob",
    body: (pick) => ({
      spec: { schedule: pick("@daily", "0 * * * *"), jobTemplate: { spec: { template: template(pick, "Never") } } },
    }),
    status: (pick) => ({ lastScheduleTime: pick(undefined, "2026-01-01T00:00:00Z") }),
  },
  {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    body: (pick) => ({
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
        maxReplicas: pick(2, 3),
        behavior: pick(undefined, {}),
      },
    }),
    status: (pick) => ({ desiredReplicas: pick(0, 2), conditions: conditions(pick) }),
  },
  {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    body: (pick) => ({
      spec: { defaultBackend: { service: { name: "web", port: pick<object>({ number: 80 }, { name: "http" }) } } },
    }),
    status: (pick) => ({ loadBalancer: { ingress: pick(undefined, [{ hostname: "example.com" }]) } }),
  },
];

const NAMES = ["a", "a-b", "b"];
const STAND_IN_OWNER = { apiVersion: "example.com/v1", kind: "Widget", name: "owner", uid: "stand-in" };

/** What one client has returned for each name, oldest first. */
export type Seen = Map<string, any[]>;

/** One call. It is told what its client has returned so far, since uids and resourceVersions differ between clients. */
export type RandomCall = { description: unknown; name?: string; run(client: FullClient, seen: Seen): Promise<unknown> };

/** A seeded sequence of calls on one kind in one namespace: valid and not, fresh and stale, by several managers. */
export function randomCalls(seed: number, count: number, namespace: string) {
  const random = createRandom(seed);
  const pick: Pick = (...choices) => choices[random(choices.length)]!;
  const sample = SAMPLES[seed % SAMPLES.length]!;
  const query = { apiVersion: sample.apiVersion, kind: sample.kind, namespace };
  const manifest = (metadata: object, body: object): any => ({
    apiVersion: query.apiVersion,
    kind: query.kind,
    metadata: { namespace, ...metadata },
    ...body,
  });

  const randomMetadata = () => ({
    labels: rarely<object | undefined>(
      pick,
      pick<object | undefined>(undefined, { tier: "web" }, { tier: "db" }, { tier: "web", canary: "" }),
      { tier: "not valid" },
    ),
    annotations: pick<object | undefined>(undefined, undefined, { note: "1" }, { note: "2", more: "" }),
    finalizers: pick(undefined, undefined, undefined, ["example.com/a"], ["example.com/b", "example.com/a"]),
    ownerReferences: pick(undefined, undefined, [{ ...STAND_IN_OWNER, controller: pick(undefined, true) }]),
  });

  function nextCall(): RandomCall {
    const name = pick(...NAMES);
    const ref = { ...query, name };
    const verb = pick(
      "create",
      "create",
      "create",
      "replace",
      "replace",
      "edit",
      "edit",
      "edit",
      "edit",
      "status",
      "status",
      "delete",
      "get",
      "list",
    );
    const options = { fieldManager: pick("one", "one", "two", "three") };
    const [metadata, body, status] = [randomMetadata(), sample.body(pick, seed, name), sample.status?.(pick)];
    const age = pick(1, 1, 1, 1, 1, 2);
    const known = (seen: Seen) => seen.get(name)?.at(-age) ?? manifest({ name }, body);
    const described = (details: object, run: RandomCall["run"]) => ({
      name,
      run,
      description: { verb, name, age, ...options, ...details },
    });
    const preconditions = pick([], ["resourceVersion"], ["resourceVersion"], ["uid"], ["uid", "resourceVersion"]);
    const held = (seen: Seen) => Object.fromEntries(preconditions.map((field) => [field, known(seen).metadata[field]]));

    if (verb === "get") return described({}, (client) => client.get(ref));
    if (verb === "delete")
      return described({ preconditions }, (client, seen) =>
        client.delete(ref, { ...held(seen), propagation: "Background" }),
      );
    if (verb === "create") {
      const object = manifest(
        { name, ...metadata, resourceVersion: rarely(pick, undefined, pick(undefined, "1")) },
        { ...body, status: pick(undefined, status) },
      );
      return described({ object }, (client) => client.create(object, options));
    }
    if (verb === "replace") {
      return described({ metadata, body, preconditions }, (client, seen) =>
        client.update(manifest({ name, ...metadata, ...held(seen) }, body), options),
      );
    }
    if (verb === "list") {
      const selectors = {
        labelSelector: pick("", "tier=web", "tier!=web", "!canary,tier in (web,db)", "tier in"),
        fieldSelector: pick("", "", "metadata.name!=a", "spec.other=1", ...(sample.fields ?? [])),
      };
      const limit = pick(undefined, 1, 2);
      return {
        description: { verb, selectors, limit },
        run: (client) => listPages(client, { ...query, ...selectors }, limit),
      };
    }
    const field = pick<keyof typeof metadata>("labels", "annotations", "finalizers", "finalizers", "ownerReferences");
    const changes = {
      metadata: {
        ...pick({}, { [field]: metadata[field] }),
        ...pick({}, {}, { managedFields: undefined }),
        ...rarely(pick, {}, pick({}, {}, { managedFields: pick([], [{}]) })),
      },
      body: pick({}, {}, body),
      specField: pick(undefined, pick(...Object.keys((body as any).spec ?? {}))),
      status: verb === "status" ? rarely(pick, status, undefined) : pick(undefined, status),
    };
    return described({ changes, body }, async (client, seen) => {
      // A known difference: on the server, a status write to a missing Service creates it.
      if (verb === "status" && query.kind === "Service" && !(await client.get(ref))) return undefined;
      const base = known(seen);
      const object = {
        ...base,
        ...changes.body,
        status: changes.status,
        metadata: { ...base.metadata, ...changes.metadata },
      };
      if (changes.specField)
        object.spec = { ...object.spec, [changes.specField]: (body as any).spec[changes.specField] };
      return verb === "status" ? client.updateStatus(object, options) : client.update(object, options);
    });
  }

  return {
    query,
    calls: Array.from({ length: count }, nextCall),
    /** A valid object that every watch selects. Its event marks the end. */
    last: manifest({ name: "last", labels: { tier: "web" } }, sample.body(fixed, seed, "last")),
  };
}

async function listPages(client: FullClient, query: any, limit: number | undefined) {
  const pages = [];
  let token: string | undefined;
  do {
    const page = await client.list(query, { limit, continue: token });
    // Under a selector, a server may or may not know that a full page is the last.
    if (page.items.length > 0) pages.push(page.items);
    token = page.continue;
  } while (token);
  return pages;
}
