// Seeded sequences of patches, applies and dry runs by several managers, on one object.
import type { ClusterClient, KubeObject, PatchOptions } from "deploywright";
import { createRandom } from "../../packages/store/src/context/uids.js";

type Pick = <T>(...choices: T[]) => T;

const text = { type: "string" };
const struct = (properties: object, more: object = {}) => ({ type: "object", properties, ...more });
const list = (items: object, more: object = {}) => ({ type: "array", items, ...more });

export const GADGET_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "gadgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "gadgets", kind: "Gadget" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: {
          status: {},
          scale: {
            specReplicasPath: ".spec.size",
            statusReplicasPath: ".status.size",
            labelSelectorPath: ".status.selector",
          },
        },
        schema: {
          openAPIV3Schema: struct({
            spec: struct({
              size: { type: "integer", maximum: 5 },
              colour: { type: "string", default: "red" },
              note: { type: "string", nullable: true },
              tags: list(text, { "x-kubernetes-list-type": "set" }),
              args: list(text),
              ports: list(
                struct(
                  { port: { type: "integer" }, protocol: { ...text, default: "TCP" }, name: text },
                  { required: ["port"] },
                ),
                {
                  "x-kubernetes-list-type": "map",
                  "x-kubernetes-list-map-keys": ["port", "protocol"],
                },
              ),
              limits: { type: "object", additionalProperties: text },
              match: { type: "object", additionalProperties: text, "x-kubernetes-map-type": "atomic" },
              tls: struct({ secret: text, strict: { type: "boolean" } }),
              extra: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
            }),
            status: struct({ size: { type: "integer" }, selector: text, phase: text }),
          }),
        },
      },
    ],
  },
};

type Sample = {
  apiVersion: string;
  kind: string;
  /** What a create needs. */
  base: object;
  /** Some of its fields, as an apply or a merge patch states them. */
  part(pick: Pick): object;
  status?(pick: Pick): object;
  /** Strategic patches with directives. */
  directives?(pick: Pick): object;
  /** Paths for JSON patches, each with a value that fits. */
  pointers: [string, unknown][];
  scales?: boolean;
};

const maybe = <T>(pick: Pick, ...choices: T[]) => pick<T | undefined>(undefined, pick(...choices));
const seldom = <T>(pick: Pick, ...choices: T[]) => pick(undefined, undefined, maybe(pick, ...choices));

/** Up to three different items, in any order. */
function some<T>(pick: Pick, ...choices: T[]): T[] {
  return [...new Set([pick(...choices), pick(...choices), pick(...choices)])].slice(0, pick(1, 2, 3));
}

const SCALE = { apiVersion: "autoscaling/v1", kind: "Scale" };
const labels = { app: "web" };
const inPod = (spec: object) => ({ spec: { template: { spec } } });

const podTemplate = (restartPolicy?: string) => ({
  metadata: { labels },
  spec: { restartPolicy, containers: [{ name: "app", image: "app:1" }] },
});

function container(pick: Pick, name: string) {
  return {
    name,
    image: pick(`${name}:1`, `${name}:1`, `${name}:2`),
    args: seldom(pick, ["a"], ["b", "a"], []),
    env: maybe(
      pick,
      some(pick, "A", "B", "C", "D").map((key) => ({ name: key, value: pick("1", "1", "2") })),
    ),
    ports: seldom<object[]>(
      pick,
      [{ containerPort: 80 }],
      [{ containerPort: 80, protocol: "TCP", name: "http" }, { containerPort: 81 }],
      [{ containerPort: 53, protocol: "UDP" }, { containerPort: 53 }],
    ),
    resources: seldom<object>(pick, {}, { limits: { memory: "1Gi" } }, { requests: { cpu: "0.5" } }),
    readinessProbe: seldom<object>(pick, { httpGet: { port: 80 } }, { exec: { command: ["true"] } }),
  };
}

const workload = (kind: string, spec: (pick: Pick) => object): Sample => ({
  apiVersion: "apps/v1",
  kind,
  scales: true,
  base: {
    spec: {
      selector: { matchLabels: labels },
      template: podTemplate(),
    },
  },
  part: (pick) => ({
    spec: {
      replicas: maybe(pick, 0, 1, 2, 3),
      selector: { matchLabels: labels },
      template: {
        metadata: { labels, annotations: seldom(pick, { note: "x" }, {}) },
        spec: {
          containers: some(pick, "app", "app", "side", "log").map((name) => container(pick, name)),
          nodeSelector: seldom<object>(pick, { disk: "ssd" }, { zone: "a" }),
          volumes: seldom<object[]>(pick, [{ name: "v", emptyDir: {} }], [{ name: "v", configMap: { name: "c" } }]),
        },
      },
      ...spec(pick),
    },
  }),
  status: (pick) => ({
    replicas: maybe(pick, 1, 2),
    observedGeneration: maybe(pick, 1, 2),
    conditions: maybe(
      pick,
      some(pick, "Ready", "Warm", "a<b").map((type) => ({ type, status: pick("True", "False") })),
    ),
  }),
  directives: (pick) =>
    pick<object>(
      inPod({ containers: [{ name: pick("side", "log"), $patch: "delete" }] }),
      inPod({ containers: [container(pick, "app"), { $patch: "replace" }] }),
      inPod({ "$setElementOrder/containers": some(pick, "app", "side", "log").map((name) => ({ name })) }),
      inPod({
        "$setElementOrder/containers": [{ name: "new" }, { name: "app" }],
        containers: [container(pick, "new"), { name: pick("side", "log"), $patch: "delete" }],
      }),
      inPod({ "$setElementOrder/containers": [{ name: "app" }], containers: [container(pick, "side")] }),
      inPod({ containers: [{ name: "app", env: [{ name: pick("A", "B"), $patch: "delete" }, { name: "E" }] }] }),
      inPod({ volumes: [{ name: "v", $retainKeys: ["name", "secret"], secret: { secretName: "s" } }] }),
      inPod({ nodeSelector: { $patch: pick("replace", "delete", "other"), rack: "1" } }),
      inPod({ containers: [{ image: "nameless:1" }] }),
      { spec: { $retainKeys: ["template"], replicas: 1 } },
    ),
  pointers: [
    ["/spec/replicas", 2],
    ["/spec/replicas", "two"],
    ["/spec/minReadySeconds", 5],
    ["/spec/template/spec/containers/0/image", "app:1"],
    ["/spec/template/spec/containers/-1/image", "app:2"],
    ["/spec/template/spec/containers/1", { name: "extra", image: "extra:1" }],
    ["/spec/template/spec/containers/0/env/-", { name: "Z" }],
  ],
});

const SAMPLES: Sample[] = [
  workload("Deployment", (pick) => ({
    paused: seldom(pick, true, false),
    strategy: seldom<object>(pick, { type: "Recreate" }, { rollingUpdate: { maxSurge: 1 } }),
  })),
  workload("StatefulSet", (pick) => ({ minReadySeconds: seldom(pick, 0, 5, -1) })),
  {
    apiVersion: "v1",
    kind: "ConfigMap",
    base: {},
    part: (pick) => ({
      data: maybe(pick, Object.fromEntries(some(pick, "a", "b", "c").map((k) => [k, pick("1", "2")])), {}),
    }),
    pointers: [
      ["/data/a", "1"],
      ["/data/constructor", "2"],
      ["/data", { b: "1" }],
    ],
  },
  {
    apiVersion: "v1",
    kind: "Secret",
    base: {},
    part: (pick) => ({
      data: maybe<object>(pick, { a: "MQ==" }, { a: "Mg==", b: "MQ==" }),
      stringData: maybe<object>(pick, { a: "1" }, { c: "3" }),
      type: seldom(pick, "Opaque", "example.com/other"),
    }),
    pointers: [["/data/a", "MQ=="]],
  },
  {
    apiVersion: "v1",
    kind: "Service",
    base: { spec: { ports: [{ name: "p80", port: 80 }] } },
    part: (pick) => ({
      spec: {
        type: seldom(pick, "NodePort", "ClusterIP"),
        selector: maybe<object>(pick, labels, { tier: "web" }),
        ports: some(pick, 80, 81, 82).map((port) => ({ name: `p${port}`, port, targetPort: seldom(pick, 8080) })),
      },
    }),
    directives: (pick) => ({ spec: { ports: [{ port: pick(81, 82), $patch: "delete" }] } }),
    pointers: [["/spec/ports/0/targetPort", 9090]],
  },
  { ...workload("DaemonSet", () => ({ replicas: undefined })), scales: false, status: undefined },
  workload("ReplicaSet", () => ({})),
  {
    apiVersion: "v1",
    kind: "ReplicationController",
    scales: true,
    base: { spec: { template: podTemplate() } },
    part: (pick) => ({ spec: { replicas: maybe(pick, 0, 2), selector: maybe(pick, labels), template: podTemplate() } }),
    pointers: [["/spec/replicas", 2]],
  },
  {
    apiVersion: "batch/v1",
    kind: "Job",
    base: { spec: { template: podTemplate("Never") } },
    part: (pick) => ({
      spec: { parallelism: maybe(pick, 1, 2), suspend: seldom(pick, true, false), template: podTemplate("Never") },
    }),
    pointers: [["/spec/template/spec/containers/0/image", "app:2"]],
  },
  {
    apiVersion: "batch/v1",
    kind: "CronJob",
    base: {},
    part: (pick) => ({
      spec: {
        schedule: pick("@daily", "0 * * * *"),
        suspend: maybe(pick, true, false),
        jobTemplate: inPod({ restartPolicy: "Never", containers: [container(pick, pick("app", "side"))] }),
      },
    }),
    pointers: [["/spec/schedule", "@hourly"]],
  },
  {
    apiVersion: "v1",
    kind: "Pod",
    base: { spec: podTemplate().spec },
    part: (pick) => ({ spec: { containers: [{ name: "app", image: pick("app:1", "app:2") }] } }),
    status: (pick) => ({
      message: maybe(pick, "a", "b"),
      conditions: maybe(pick, [{ type: pick("A", "B"), status: "True" }]),
    }),
    pointers: [["/spec/activeDeadlineSeconds", 5]],
  },
  {
    apiVersion: "v1",
    kind: "ServiceAccount",
    base: {},
    part: (pick) => ({
      secrets: maybe(pick, some(pick, { name: "a" }, { name: "b" }, { name: "c" })),
      imagePullSecrets: maybe(pick, some(pick, { name: "a" }, { name: "b" })),
      automountServiceAccountToken: seldom(pick, true, false),
    }),
    pointers: [["/secrets/-", { name: "z" }]],
  },
  {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "Role",
    base: {},
    part: (pick) => ({
      rules: maybe(pick, [{ apiGroups: [""], resources: ["pods"], verbs: some(pick, "get", "list") }]),
    }),
    pointers: [["/rules/0/verbs/-", "watch"]],
  },
  {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    base: {},
    part: (pick) => ({
      spec: {
        minAvailable: maybe<unknown>(pick, 1, "50%"),
        selector: maybe<object>(pick, { matchLabels: labels }, { matchLabels: { tier: "web" } }, {}),
      },
    }),
    pointers: [["/spec/maxUnavailable", 1]],
  },
  {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    base: {},
    part: (pick) => ({
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: pick("web", "db") },
        minReplicas: maybe(pick, 1, 2),
        maxReplicas: pick(3, 4),
      },
    }),
    pointers: [["/spec/maxReplicas", 5]],
  },
  {
    apiVersion: "example.com/v1",
    kind: "Gadget",
    scales: true,
    base: { spec: { size: 1 } },
    part: (pick) => ({
      spec: {
        size: maybe(pick, 0, 1, 2, 2, 9),
        colour: seldom(pick, "red", "blue", null),
        note: seldom(pick, "x", null),
        tags: maybe(pick, some(pick, "a", "b", "c&d"), []),
        args: seldom(pick, ["a"], ["b"], []),
        ports: maybe(
          pick,
          some(pick, 80, 81, 82).map((port) => ({
            port,
            protocol: seldom(pick, "TCP", "UDP"),
            name: maybe(pick, "x", "y"),
          })),
        ),
        limits: seldom<object>(pick, { cpu: "1" }, { cpu: "2", memory: "1" }, {}),
        match: seldom<object>(pick, { a: "1" }, { b: "1" }),
        tls: seldom<object>(pick, { secret: "s" }, { strict: false }, {}),
        extra: seldom<object>(pick, { a: { b: 1 } }, { a: { c: [1] }, d: "x" }, { a: 1 }, { d: null }),
      },
    }),
    status: (pick) => ({ size: maybe(pick, 1, 2), selector: maybe(pick, "app=web"), phase: maybe(pick, "Up", "Down") }),
    pointers: [
      ["/spec/size", 3],
      ["/spec/size", "three"],
      ["/spec/tags/0", "z"],
      ["/spec/unheardOf", 1],
      ["/spec/extra/a", { b: null }],
    ],
  },
];

export type PatchCall = {
  description: unknown;
  run(client: ClusterClient): Promise<{ object: KubeObject; warnings?: string[] }>;
};

export function randomPatches(seed: number, count: number, namespace: string) {
  const random = createRandom(seed);
  const pick: Pick = (...choices) => choices[random(choices.length)]!;
  const sample = SAMPLES[seed % SAMPLES.length]!;
  const { apiVersion, kind } = sample;
  const ref = { apiVersion, kind, namespace, name: "subject" };
  const manager = () => pick("ann", "bob", "cat");
  const metadata = () => ({
    labels: maybe<object>(pick, { tier: "web" }, { tier: "db", team: "a" }),
    finalizers: seldom(pick, some(pick, "example.com/a", "example.com/b", "example.com/c")),
  });
  const whole = (body: object) => ({
    apiVersion,
    kind,
    metadata: { name: ref.name, namespace, ...metadata() },
    ...body,
  });
  const patch = (body: object, options: PatchOptions): PatchCall => {
    const how = { fieldManager: manager(), ...options };
    return { description: { body, how }, run: async (client) => ({ object: await client.patch(ref, body, how) }) };
  };
  const apply = (body: object, subresource?: "status" | "scale") =>
    patch(body, { type: "apply", force: pick(false, true), subresource });
  const mergeType = () => (kind === "Gadget" ? "merge" : pick("merge", "strategic", "strategic"));
  const operation = () => {
    const [path, value] = pick(...sample.pointers, ["/metadata/labels/tier", "web"]);
    const op = pick("add", "add", "replace", "replace", "remove", "test", "copy", "move");
    return op === "copy" || op === "move"
      ? { op, from: "/metadata/labels/tier", path: "/metadata/labels/a~1b" }
      : { op, path, value };
  };

  function put(verb: "create" | "update", isDry: boolean): PatchCall {
    const body = whole({ ...(verb === "create" ? sample.base : {}), ...sample.part(pick), unheardOf: seldom(pick, 1) });
    const options = { fieldManager: manager() };
    return {
      description: { verb, isDry, body, options },
      async run(client) {
        const resourceVersion = verb === "update" ? (await client.get(ref))?.metadata.resourceVersion : undefined;
        const object: any = { ...body, metadata: { ...body.metadata, resourceVersion } };
        return isDry ? client.dryRun(verb, object, options) : { object: await client[verb](object, options) };
      },
    };
  }

  const oddities = () =>
    pick(
      patch({ metadata: { resourceVersion: "1", labels: { tier: "old" } } }, { type: "merge" }),
      patch({ metadata: { name: "other" } }, { type: "merge" }),
      patch({ metadata: { uid: "other" } }, { type: "merge" }),
      patch({ kind: "Other" }, { type: "merge" }),
      patch({ apiVersion: "other/v1" }, { type: "merge" }),
      patch({ metadata: { labels: { tier: 1 } } }, { type: mergeType() }),
      patch({ metadata: { labels: pick(null, { tier: null }) } }, { type: mergeType() }),
      patch({ metadata: { managedFields: [{}] } }, { type: "merge" }),
      patch({ metadata: { "$deleteFromPrimitiveList/finalizers": ["example.com/a"] } }, { type: "strategic" }),
      patch({ unheardOf: 1 }, { type: mergeType() }),
      patch({}, { type: "merge", force: true }),
      patch({}, { type: "json" }),
      patch({ spec: {} }, { type: "merge", subresource: pick("status", "scale") }),
      apply(whole({ unheardOf: 1 })),
      apply({ metadata: { name: ref.name } }),
      apply({ apiVersion, kind }),
      apply({ apiVersion, kind, metadata: { name: ref.name, labels: { tier: 1 } } }),
      apply({ apiVersion, kind, metadata: { name: ref.name, finalizers: ["example.com/a", "example.com/a"] } }),
      apply({ apiVersion, kind, metadata: { name: ref.name, resourceVersion: "1" } }),
    );
  const scale = () => {
    const spec = { replicas: pick(0, 1, 2, 3, 3, -1) };
    return pick(
      patch({ spec }, { type: mergeType(), subresource: "scale" }),
      patch([{ op: "replace", path: "/spec/replicas", value: spec.replicas }], { type: "json", subresource: "scale" }),
      // Kubernetes 1.34 answers an apply to a custom resource's scale with a 500.
      ...(kind === "Gadget" ? [] : [apply({ ...SCALE, metadata: { name: ref.name, namespace }, spec }, "scale")]),
    );
  };
  const status = () => {
    const body = { status: sample.status!(pick), ...seldom(pick, sample.part(pick)) };
    return pick(patch(body, { type: mergeType(), subresource: "status" }), apply(whole(body), "status"));
  };
  const makers: (() => PatchCall)[] = [
    () => apply(whole(sample.part(pick))),
    () => apply(whole(sample.part(pick))),
    () => apply(whole({ ...sample.part(pick), status: sample.status && seldom(pick, sample.status(pick)) })),
    () => apply(whole(pick(sample.base, {}))),
    () => patch({ metadata: metadata(), ...sample.part(pick) }, { type: mergeType() }),
    () => patch([operation(), ...pick([], [], [operation()])], { type: "json" }),
    () => put(pick("create", "update", "update"), pick(true, true, false)),
    oddities,
    ...(sample.directives ? [() => patch(sample.directives!(pick), { type: "strategic" })] : []),
    ...(sample.status ? [status] : []),
    ...(sample.scales ? [scale] : []),
  ];
  const first = pick(put("create", false), apply(whole(sample.part(pick))), put("create", true));
  return { ref, calls: [first, ...Array.from({ length: count - 1 }, () => pick(...makers)())] };
}
