import { normalize, unwrap } from "@deploywright/model";
import { APP, appOf, deepFreeze, deploymentOf, envOf, objectOf, podOf } from "../../../../test/support/objects.js";
import { mergeAnnotations, mergeReplicas } from "./carry-over.js";
import { formatPlan } from "./format.js";
import { plan } from "./plan.js";

const web = (parts?) => deploymentOf("web", parts);
const planned = (desired, live?, options?): any =>
  unwrap(plan(deepFreeze(desired), deepFreeze(live), deepFreeze(options)));
const refusal = (desired, live?, options?) => (plan(desired, live, options) as any).left;

/** What a server would hold after our create, with `change` made to it afterwards. */
function stored(desired, options?, change = (_live: any): unknown => undefined): any {
  const live: any = normalize(planned(desired, undefined, options).body);
  Object.assign(live.metadata, { uid: "u1", resourceVersion: "7" });
  change(live);
  return live;
}

describe.each(["shared", "exclusive"])("what only looks like a change, in %s mode", (mode) => {
  const claims = {
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: { resources: { requests: { storage: "1Gi" } } } }],
  };
  test.each([
    ["server defaults", web(), web()],
    [
      "equal quantities",
      web({ container: { resources: { limits: { cpu: 1, memory: 1073741824 } } } }),
      web({ container: { resources: { limits: { cpu: "1000m", memory: "1024Mi" } } } }),
    ],
    ["an empty list", web(), web({ container: { ports: [], args: [] } })],
    ["a default, stated", web(), web({ container: { imagePullPolicy: "IfNotPresent" }, spec: { paused: false } })],
    [
      "claim templates",
      { ...web({ spec: claims }), kind: "StatefulSet" },
      { ...web({ spec: claims }), kind: "StatefulSet" },
    ],
    ["a stale revision", web(), web({ metadata: { annotations: { "deployment.kubernetes.io/revision": "9" } } })],
    ["an exported live object", web(), { ...stored(web({ spec: { replicas: 1 } })), status: { replicas: 1 } }],
  ])("%s", (_, before, after) => {
    expect(planned(after, stored(before, { mode }), { mode })).toEqual({
      action: "none",
      changes: [],
      rollout: false,
      overridden: [],
      warnings: [],
    });
  });
});

test("an update's body carries the read's resourceVersion and status, and no managedFields", () => {
  const live = stored(
    web(),
    {},
    (object) => (Object.assign(object, { status: { replicas: 1 } }).metadata.managedFields = []),
  );
  const { body, changes, rollout } = planned(web({ container: { image: "web:2" } }), live);
  expect([changes, rollout]).toEqual([[{ path: `${APP}.image`, before: "web:1", after: "web:2" }], true]);
  expect([body.metadata.resourceVersion, body.metadata.managedFields, body.status]).toEqual([
    "7",
    undefined,
    { replicas: 1 },
  ]);
});

describe("client-node models", () => {
  class Meta {
    constructor(fields) {
      Object.assign(this, { labels: undefined }, fields);
    }
  }

  test("a Date plans as its text does, and an item of a typed list may lack its kind", () => {
    const withTime = (creationTimestamp) =>
      stored(web(), {}, (live) => (live.metadata = new Meta({ ...live.metadata, creationTimestamp })));
    const { apiVersion, kind, ...listed } = withTime(new Date("2030-01-01T00:00:00Z"));
    const next = web({ spec: { paused: true } });
    expect(planned(next, listed)).toStrictEqual(planned(next, withTime("2030-01-01T00:00:00Z")));
  });

  test("their spellings become the wire's, and the wire's stay", () => {
    const policy = objectOf("networking.k8s.io/v1", "NetworkPolicy", "a", {
      spec: { ingress: [{ _from: [{ podSelector: {} }] }] },
    });
    expect(planned(policy).body.spec.ingress).toEqual([{ from: [{ podSelector: {} }] }]);
    const definition = (openAPIV3Schema) =>
      objectOf("apiextensions.k8s.io/v1", "CustomResourceDefinition", "as.b.c", {
        spec: {
          group: "b.c",
          scope: "Cluster",
          names: { kind: "A", plural: "as" },
          versions: [
            {
              name: "v1",
              served: true,
              storage: true,
              schema: { openAPIV3Schema: { type: "object", ...openAPIV3Schema } },
            },
          ],
        },
      });
    const wire = {
      "x-kubernetes-preserve-unknown-fields": true,
      properties: { _default: { type: "integer", default: 1 } },
    };
    for (const schema of [
      wire,
      { x_kubernetes_preserve_unknown_fields: true, properties: { _default: { type: "integer", _default: 1 } } },
    ]) {
      expect(planned(definition(schema)).body.spec).toEqual(definition(wire).spec);
    }
  });
});

describe("owner and namespace", () => {
  const owner = {
    apiVersion: "example.com/v1",
    kind: "WebApp",
    metadata: { name: "shop", namespace: "prod", uid: "o1" },
  };
  const homeless = web({ metadata: { namespace: undefined } });

  test("the owner becomes the controller and lends its namespace", () => {
    expect(planned(homeless, undefined, { owner }).body.metadata).toMatchObject({
      namespace: "prod",
      ownerReferences: [
        {
          apiVersion: "example.com/v1",
          kind: "WebApp",
          name: "shop",
          uid: "o1",
          controller: true,
          blockOwnerDeletion: true,
        },
      ],
    });
    expect(planned(homeless, stored(homeless, { namespace: "prod" }), { owner }).changes).toMatchObject([
      { path: "metadata.ownerReferences[uid=o1]" },
    ]);
    expect(planned(homeless, stored(homeless, { owner }), { namespace: "prod", mode: "exclusive" }).changes).toEqual(
      [],
    );
  });

  test.each([true, false])("another owner's object is refused, even one of the same name (enabled: %s)", (enabled) => {
    const namesake = { ...owner, metadata: { ...owner.metadata, uid: "o2" } };
    expect(refusal(homeless, stored(homeless, { owner }), { owner: namesake, enabled })).toMatchObject({
      reason: "NotOwned",
      retryable: false,
    });
  });

  test("a namespaced kind needs a namespace, the owner's if it has one, and a cluster-wide kind gets none", () => {
    expect(refusal(homeless)).toMatchObject({ reason: "Invalid", field: "metadata.namespace" });
    expect(refusal(web(), undefined, { owner })).toMatchObject({ reason: "Invalid", field: "metadata.namespace" });
    expect(
      planned(objectOf("v1", "Namespace", "a"), undefined, { namespace: "b" }).body.metadata.namespace,
    ).toBeUndefined();
  });
});

describe("existence", () => {
  const target = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    namespace: "default",
    name: "web",
    uid: "u1",
    resourceVersion: "7",
  };
  const terminating = stored(web(), {}, (live) => (live.metadata.deletionTimestamp = "2030-01-01T00:00:00Z"));

  test("enabled: false deletes what is ours, with preconditions, and anything else only by force", () => {
    expect(planned(web(), stored(web()), { enabled: false })).toMatchObject({ action: "delete", target });
    const stranger = stored(web(), { fieldManager: "other" });
    expect(refusal(web(), stranger, { enabled: false }).message).toMatch(/force: true/);
    expect(planned(web(), stranger, { enabled: false, force: true }).action).toBe("delete");
    expect([undefined, terminating].map((live) => planned(web(), live, { enabled: false }).action)).toEqual([
      "none",
      "none",
    ]);
  });

  test("a missing object under onMissing: fail, and a terminating one, are errors", () => {
    expect(refusal(web(), undefined, { onMissing: "fail" }).reason).toBe("NotFound");
    expect(refusal(web(), terminating)).toMatchObject({ reason: "Terminating", retryable: true });
  });

  function versioned(labels, parts = {}) {
    const desired = web({ ...parts, spec: { selector: { matchLabels: labels } } });
    desired.spec.template.metadata.labels = labels;
    return desired;
  }
  const live = stored(versioned({ app: "w", version: "1" }));

  test("a changed selector is immutable; it is recreated on request, and only if the new object is valid", () => {
    const next = versioned({ app: "w", version: "2" });
    expect(refusal(next, live)).toMatchObject({
      reason: "Immutable",
      field: "spec.selector",
      retryable: false,
      message: expect.stringMatching(/default\/web.*version=1.*version=2.*recreate/),
    });
    expect(planned(next, live, { onImmutable: "recreate" })).toMatchObject({
      action: "recreate",
      target,
      body: { spec: next.spec },
    });
    expect(
      refusal(versioned({ app: "x" }, { container: { image: "" } }), live, { onImmutable: "recreate" }).reason,
    ).toBe("Invalid");
  });

  test("a recreate lists what others added and will lose", () => {
    const shared = stored(versioned({ app: "w" }), {}, (object) => (object.metadata.labels = { theirs: "x" }));
    expect(planned(versioned({ app: "x" }), shared, { onImmutable: "recreate" }).changes).toContainEqual({
      path: "metadata.labels.theirs",
      before: "x",
    });
  });

  test("a headless Service becomes an ordinary one only by being recreated", () => {
    const service = (spec) => objectOf("v1", "Service", "a", { spec: { ports: [{ port: 80 }], ...spec } });
    const headless = stored(service({ clusterIP: "None" }));
    expect(refusal(service({ type: "NodePort" }), headless)).toMatchObject({
      reason: "Immutable",
      field: "spec.clusterIP",
    });
    expect(planned(service({}), headless, { onImmutable: "recreate" }).action).toBe("recreate");
  });

  test("the subset rule lets terms go, but not come", () => {
    expect(refusal(versioned({ app: "w" }), live).reason).toBe("Immutable");
    expect(planned(versioned({ app: "w" }), live, { selectorRule: "subset" }).body.spec.selector).toEqual({
      matchLabels: { app: "w" },
    });
    expect(refusal(versioned({ app: "w", tier: "a" }), live, { selectorRule: "subset" }).code).toBe(400);
  });

  test("a claim is never recreated, may grow once bound, and keeps its binding", () => {
    const claim = (storage, mode = "ReadWriteOnce") =>
      objectOf("v1", "PersistentVolumeClaim", "a", {
        spec: { accessModes: [mode], resources: { requests: { storage } } },
      });
    const options = { mode: "exclusive", onImmutable: "recreate" };
    const inPhase = (phase) =>
      stored(claim("2Gi"), options, (object) => {
        Object.assign(object.spec, { volumeName: "pv", storageClassName: "fast" });
        Object.assign(object, { status: { phase } }).metadata.annotations = {
          "pv.kubernetes.io/bind-completed": "yes",
        };
      });
    expect(planned(claim("3Gi"), inPhase("Bound"), options).changes).toEqual([
      { path: "spec.resources.requests.storage", before: "2Gi", after: "3Gi" },
    ]);
    for (const [desired, phase] of [
      [claim("3Gi"), "Pending"],
      [claim("1Gi"), "Bound"],
      [claim("2Gi", "ReadWriteMany"), "Bound"],
    ]) {
      expect(refusal(desired, inPhase(phase), options)).toMatchObject({
        reason: "Immutable",
        message: expect.stringContaining("never recreated"),
      });
    }
  });
});

describe.each(["shared", "exclusive"])("ignore, in %s mode", (mode) => {
  const container = {
    ...envOf("A", "B"),
    args: ["x", "y"],
    ports: [{ containerPort: 53, name: "dns" }],
    resources: { limits: { cpu: "1" } },
  };
  test.each<[string, (live: any) => unknown]>([
    [`${APP}.image`, (live) => (appOf(live).image = "web:9")],
    ["spec.template.spec.containers[*].resources", (live) => (appOf(live).resources = { requests: { cpu: "2" } })],
    [`${APP}.env[name=A]`, (live) => appOf(live).env.shift()],
    [`${APP}.env[*].value`, (live) => (appOf(live).env[1].value = "theirs")],
    [`${APP}.args[0]`, (live) => (appOf(live).args[0] = "z")],
    [`${APP}.ports[containerPort=53,protocol=TCP].name`, (live) => delete appOf(live).ports[0].name],
    [
      "spec.template.spec.containers[name=side]",
      (live) => podOf(live).containers.push({ ...appOf(live), name: "side" }),
    ],
    ['metadata.labels["example.com/tier"]', (live) => (live.metadata.labels = { "example.com/tier": "x" })],
    ["spec.template.metadata.annotations[*]", (live) => (live.spec.template.metadata.annotations = { a: "b" })],
  ])("%s is set on create, then neither compared nor overwritten", (path, change) => {
    const options = { mode, ignore: [path] };
    expect(appOf(planned(web({ container }), undefined, options).body)).toMatchObject(container);
    const live = stored(web({ container }), options, change);
    expect(planned(web({ container }), live, options)).toMatchObject({ action: "none", warnings: [] });
    expect(planned(web({ container, spec: { paused: true } }), live, options).changes).toEqual([
      { path: "spec.paused", after: true },
    ]);
  });

  test("a Secret's key may be named under stringData, and finalizers can be ignored", () => {
    const options = { mode, ignore: ["stringData.password", "metadata.finalizers"] };
    const secret = (password) =>
      objectOf("v1", "Secret", "a", { metadata: { finalizers: ["a.b/c"] }, stringData: { password } });
    const live = stored(secret("one"), options, (object) => delete object.metadata.finalizers);
    expect(planned(secret("two"), live, options)).toMatchObject({ action: "none", warnings: [] });
  });

  test("a new item gets its ignored fields, and a change to an ignored value is no write", () => {
    const options = { mode, ignore: ["spec.template.spec.containers[*].image"] };
    const live = stored(web(), options);
    expect(planned(web({ container: { image: "web:latest" } }), live, options).action).toBe("none");
    const next = web();
    podOf(next).containers.push({ name: "side", image: "side:1" });
    expect(podOf(planned(next, live, options).body).containers[1].image).toBe("side:1");
  });

  test("a path that matches nothing declared or live gets a warning", () => {
    const secret = objectOf("v1", "Secret", "a", { stringData: { password: "a" } });
    const live = stored(secret, { mode }, (object) => (object.data.token = "eA=="));
    expect(
      planned(secret, live, { mode, ignore: ["data.password", "data.token", "type", "data.pasword"] }).warnings,
    ).toEqual(["The ignored path data.pasword matches nothing that is declared or live"]);
  });

  test("a path that is misspelt gets a warning, and one that is malformed an error", () => {
    expect(planned(web(), undefined, { mode, ignore: ["spec.replica"] }).warnings).toEqual([
      expect.stringContaining("spec.replica is not a known field"),
    ]);
    expect(refusal(web(), undefined, { mode, ignore: ["spec..replicas"] }).message).toMatch(/is not a path/);
  });
});

describe("bad input", () => {
  test.each([
    [null, undefined, /not null/],
    [[web()], undefined, /not a list/],
    ["kind: Deployment", undefined, /not a string/],
    [{ ...web(), kind: undefined }, "kind", /default\/web/],
    [{ ...web(), apiVersion: 1 }, "apiVersion", /Deployment default\/web/],
    [web({ metadata: { name: undefined, generateName: "a-" } }), "metadata.name", /generated name/],
    [web({ metadata: { name: "../secrets" } }), "metadata.name", /'\/'/],
    [web({ metadata: { name: "Web" } }), "metadata.name", /lower-case/],
    [
      web({ spec: { replicas: "3" } }),
      "spec.replicas",
      /default\/web: spec.replicas must be a 32-bit integer, not a string/,
    ],
    [web({ spec: { replicas: -1 } }), "spec.replicas", /at least 0/],
    [web({ container: { env: [{ name: "PORT", value: 80 }] } }), `${APP}.env[name=PORT].value`, /Put it in quotes/],
    [web({ container: { env: { A: "b" } } }), `${APP}.env`, /must be a list/],
    [web({ container: { args: [1] } }), `${APP}.args[0]`, /must be a string/],
    [
      web({ container: { resources: { limits: { memory: "1GB" } } } }),
      `${APP}.resources.limits.memory`,
      /"1GB" is not a quantity/,
    ],
    [
      web({ container: { volumeMounts: [{ name: "v", mountPath: "/v" }] } }),
      `${APP}.volumeMounts[mountPath=/v].name`,
      /names no volume/,
    ],
    [web({ metadata: { labels: new Map() } }), "metadata.labels", /plain object/],
    [
      web({ spec: { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: "0%" } } } }),
      "spec.strategy.rollingUpdate.maxUnavailable",
      /Raise one/,
    ],
    [objectOf("example.com/v1", "Widget", "a", { spec: { size: Number.NaN } }), "spec", /NaN/],
  ])("case %# names the object and the field", (desired, field, message) => {
    const error = refusal(desired);
    expect([error.reason, error.retryable, error.field]).toEqual(["Invalid", false, field]);
    expect(error.message).toMatch(message);
  });

  test.each([
    [{ kind: "StatefulSet" }, "kind"],
    [{ apiVersion: "example.com/v1" }, "apiVersion"],
    [{ metadata: { name: "other", namespace: "default" } }, "metadata.name"],
    [{ metadata: { name: "web", namespace: "other" } }, "metadata.namespace"],
  ])("a live object that is another object: %j", (difference, field) => {
    expect(refusal(web(), { ...stored(web()), ...difference })).toMatchObject({ reason: "Invalid", field });
  });

  test.each([
    { mode: "merge" },
    { enabled: "false" },
    { fieldManager: "a/b" },
    { ignore: "spec" },
    { owner: { kind: "A" } },
    { takeOver: ["kubctl"] },
    { takeOver: "helm" },
    { adopt: "false" },
    { catalog: {} },
  ])("a bad option: %j", (options) => {
    expect(refusal(web(), undefined, options)).toMatchObject({ reason: "Invalid", field: Object.keys(options)[0] });
  });

  test("what the server has already accepted does not block other changes", () => {
    const newer = { container: { terminationMessagePolicy: "FromTheFuture" } };
    expect(planned(web({ ...newer, spec: { paused: true } }), normalize(web(newer))).action).toBe("update");
  });

  test("__proto__ and constructor are data", () => {
    const widget = (spec) => objectOf("example.com/v1", "Widget", "a", { spec: JSON.parse(spec) });
    const live = stored(widget('{"__proto__":{"polluted":1},"constructor":{"a":1},"valueOf":[{"toString":1}]}'));
    const { changes, body } = planned(widget('{"__proto__":{"polluted":2},"valueOf":[{"toString":1}]}'), live);
    expect(changes).toEqual([
      { path: "spec.__proto__.polluted", before: 1, after: 2 },
      { path: "spec.constructor", before: { a: 1 } },
    ]);
    expect([JSON.stringify(body.spec), ({} as any).polluted]).toEqual([
      '{"__proto__":{"polluted":2},"valueOf":[{"toString":1}]}',
      undefined,
    ]);
  });

  test("normalize leaves a wrongly typed or unknown field as it is", () => {
    expect(appOf(normalize(web({ container: { image: 5, novel: {} } })))).toMatchObject({
      image: 5,
      novel: {},
      resources: {},
    });
  });
});

describe("what is safe to log", () => {
  const secret = (fields) => objectOf("v1", "Secret", "db", fields);
  const LEAK = /hunter2|aHVudGVy|1234|swordfish|c3dvcmRm/;

  test("an invalid Secret's error names the key and no value", () => {
    for (const [fields, field] of [
      [{ stringData: { pin: 1234, pass: "hunter2" } }, "stringData.pin"],
      [{ data: { pass: "hunter2" } }, "data.pass"],
    ]) {
      const error = refusal(secret(fields));
      expect(error.field).toBe(field);
      expect(error.message).not.toMatch(LEAK);
    }
  });

  test.each(["shared", "exclusive"])("a Secret's changes name its keys, in %s mode", (mode) => {
    const lastApplied = {
      "kubectl.kubernetes.io/last-applied-configuration": "hunter2",
      "kapp.k14s.io/original": "hunter2",
    };
    const live = stored(
      secret({ stringData: { pass: "hunter2" } }),
      { mode },
      ({ metadata }) => (metadata.annotations = { ...metadata.annotations, ...lastApplied }),
    );
    const next = secret({ stringData: { pass: "swordfish" }, stringdata: { typo: "swordfish" } });
    for (const { body, ...report } of [planned(next, live, { mode }), planned(next, undefined, { mode })]) {
      expect(report.changes.map(({ path }) => path)).toContain("data.pass");
      expect(JSON.stringify(report) + formatPlan(report)).not.toMatch(LEAK);
    }
  });

  test("kubectl's copy of the manifest is hidden on any kind", () => {
    const lastApplied = "kubectl.kubernetes.io/last-applied-configuration";
    const live = normalize(web({ metadata: { annotations: { [lastApplied]: "hunter2" } } }));
    expect(planned(web(), live, { mode: "exclusive" }).changes).toEqual([
      { path: `metadata.annotations["${lastApplied}"]`, before: "(hidden)" },
    ]);
  });

  test("a Secret's record is the same whatever its values", () => {
    const recordOf = (pass) => planned(secret({ stringData: { pass } })).body.metadata.annotations;
    expect(recordOf("hunter2")).toEqual(recordOf("swordfish"));
  });

  test("credentials in variables and URLs are hidden, and other values shown", () => {
    const using = (password) =>
      web({
        container: {
          env: [
            { name: "DB_PASSWORD", value: password },
            { name: "DB", value: `pg://app:${password}@db/x` },
          ],
        },
      });
    for (const live of [undefined, stored(web()), stored(using("hunter2"))]) {
      const text = JSON.stringify(planned(using("swordfish"), live).changes);
      expect(text).not.toMatch(LEAK);
      expect(text).toContain("@db/x");
    }
  });
});

describe("formatPlan", () => {
  test("shows a line per change", () => {
    const live = stored(web({ container: envOf("A") }));
    expect(formatPlan(planned(web(), stored(web())))).toBe("no changes");
    expect(
      formatPlan(planned(web({ container: { image: "web:2" }, spec: { paused: true } }), live)).split("\n"),
    ).toEqual([
      "update (rolls the pods)",
      `  ~ ${APP}.image: "web:1" -> "web:2"`,
      `  - ${APP}.env[name=A]: {"name":"A","value":"a"}`,
      "  + spec.paused: true",
    ]);
  });

  test("says what to do with a result that was not unwrapped", () => {
    expect(() => formatPlan(plan(web(), undefined) as any)).toThrow(/unwrap/);
  });

  test("shows the changed part of a long text", () => {
    const file = (port) =>
      objectOf("v1", "ConfigMap", "a", { data: { conf: `${"#\n".repeat(500)}port ${port}\n${"#\n".repeat(500)}` } });
    const [, line] = formatPlan(planned(file(81), stored(file(80)))).split("\n");
    expect(line).toMatch(/^ {2}~ data.conf: ….{1,30}port 80.{1,40}… -> ….{1,30}port 81.{1,40}…$/);
  });

  test("users' text cannot forge a line or steer a terminal", () => {
    const forged = "x\n  + forged\r\u001b[2K\u0085\u2028\u202e";
    const widget = (spec) => objectOf("example.com/v1", "Widget", "a", { spec });
    const report = planned(widget({ [forged]: forged }), stored(widget({})));
    const text = formatPlan({ ...report, warnings: [forged], overridden: [forged] });
    expect(text.split(/[\p{Cc}\u2028\u202e]/u)).toHaveLength(4);
  });
});

test.each([
  [3, 5, true, 3],
  [0, 5, true, 0],
  [3, 5, false, 5],
  [3, 0, false, 0],
  [3, undefined, false, 3],
  [undefined, 5, true, 5],
  [undefined, undefined, true, undefined],
])("mergeReplicas(%s, %s, enforce: %s) is %s", (desired, live, enforce, expected) => {
  expect(mergeReplicas(desired, live, { enforce })).toBe(expected);
});

test("mergeAnnotations sets ours, removes what was ours, and keeps the platform's", () => {
  const revision = { "deployment.kubernetes.io/revision": "4" };
  const live = { ours: "1", dropped: "1", theirs: "1", ...revision };
  const desired = { ours: "2", "deployment.kubernetes.io/revision": "" };
  expect(mergeAnnotations(desired, live, { previouslyDeclared: ["ours", "dropped"] })).toEqual({
    ours: "2",
    theirs: "1",
    ...revision,
  });
  expect(mergeAnnotations({}, live, { previouslyDeclared: { dropped: "1", ours: "0" } })).toEqual({
    ours: "1",
    theirs: "1",
    ...revision,
  });
  expect(mergeAnnotations(desired, live, { mode: "exclusive" })).toEqual({ ours: "2", ...revision });
  expect(mergeAnnotations(desired, undefined)).toEqual({ ours: "2" });
});
