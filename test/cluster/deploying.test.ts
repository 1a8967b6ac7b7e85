import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { deleteSet, listSets, reconcile, reconcileAll, refOf, scaleWorkload, unwrap } from "deploywright";
import {
  buildConfigMap,
  buildDeployment,
  buildJob,
  buildObject,
  buildPod,
  buildSecret,
  buildService,
  buildStatefulSet,
  type ControlPlane,
  startControlPlane,
} from "deploywright/testing";
import { parseManifests } from "deploywright/yaml";
import { findProgram } from "../../packages/testing/src/control-plane/programs.js";
import { run } from "../support/cluster.js";
import { definitionOf, killedAt, namespaceNamed, observed } from "../support/deploy-tools.js";
import { eventually } from "../support/eventually.js";
import { stateOf, succeeded, upgrade, withoutIncidentals } from "../support/upgrade.js";

let plane: ControlPlane;
let namespaces = 0;

const gadgets = definitionOf("Gadget");
gadgets.spec.versions[0].schema.openAPIV3Schema = {
  type: "object",
  properties: {
    spec: {
      type: "object",
      properties: {
        size: { type: "integer", maximum: 10 },
        engine: {
          type: "string",
          "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "stays as it is" }],
        },
      },
    },
  },
};

beforeAll(async () => {
  plane = await startControlPlane({
    controllers: ["statefulset", "job", "garbagecollector", "resourcequota"],
    crds: [gadgets],
  });
}, 240_000);
afterAll(() => plane?.stop());

async function freshNamespace(): Promise<string> {
  return (await plane.client.create(namespaceNamed(`deploying-${++namespaces}`))).metadata.name;
}

const gadget = (namespace: string, spec: object, name = "one") =>
  buildObject("example.com/v1", "Gadget", name, { spec }, { namespace });
const uidOf = async (object: object) => (await plane.client.get(refOf(object)))?.metadata.uid;
const recreate = { onImmutable: "recreate" } as const;

function selecting(object: any, app: string): any {
  object.spec.selector = { matchLabels: { app } };
  object.spec.template.metadata.labels = { app };
  return object;
}

test("a preview with the server's check is red wherever the apply would fail or drop a field", async () => {
  const namespace = await freshNamespace();
  const { spec } = await plane.client.create<any>(buildService("first", { namespace, spec: { type: "NodePort" } }));
  const objects = [
    gadget(namespace, { size: 1 }, "good"),
    gadget(namespace, { size: "large" }, "typed"),
    gadget(namespace, { sise: 1 }, "misspelt"),
    buildDeployment("typo", { namespace, spec: { replica: 2 } }),
    buildConfigMap("homeless", {}, { namespace: "missing" }),
    buildService("taken", { namespace, spec: { type: "NodePort", ports: spec.ports } }),
  ];
  const { client, writes } = observed(plane.client);
  const { results } = await reconcileAll(client, objects, { check: "server", stopOnError: true });
  expect(
    Object.fromEntries(results.map(({ ref, error }: any) => [ref.name, `${error.reason} ${error.field}`])),
  ).toEqual({
    good: "Skipped undefined",
    typed: "Invalid spec.size",
    misspelt: "Invalid spec.sise",
    typo: "Invalid spec.replica",
    homeless: "NotFound undefined",
    taken: "Invalid spec.ports[0].nodePort",
  });
  expect(writes).toEqual([]);
});

test("an object that needs the set's own PriorityClass is checked once that exists", async () => {
  const pod = buildPod("urgent", { namespace: await freshNamespace(), podSpec: { priorityClassName: "urgent" } });
  const priority = {
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    metadata: { name: "urgent" },
    value: 5,
  };
  const options = { check: "server", stopOnError: true } as const;
  expect((await reconcileAll(plane.client, [pod], options)).error?.reason).toBe("Forbidden");
  succeeded(await reconcileAll(plane.client, [pod, priority], options));
});

test("a kind whose stored version is no longer served is pruned at another", async () => {
  const options = { namespace: await freshNamespace(), set: "app", prune: true };
  const definition = definitionOf("Relic");
  const relic = { apiVersion: "example.com/v1", kind: "Relic", metadata: { name: "one" } };
  succeeded(await reconcileAll(plane.client, [definition, relic], options));
  const [v1] = definition.spec.versions;
  definition.spec.versions = [
    { ...v1, served: false },
    { ...v1, name: "v2", storage: false },
  ];
  await reconcile(plane.client, definition);
  await eventually(() =>
    expect(plane.client.list({ apiVersion: relic.apiVersion, kind: relic.kind })).rejects.toBeDefined(),
  );
  await eventually(() => plane.client.list({ apiVersion: "example.com/v2", kind: relic.kind }));
  expect((await reconcileAll(plane.client, [definition], options)).pruned).toMatchObject([{ action: "delete" }]);
});

test("a wave waits for its Job, and fails with the reason of that Job's pod", async () => {
  const namespace = await freshNamespace();
  const release = [
    buildJob("migrate", { namespace, spec: { backoffLimit: 0 } }),
    buildDeployment("web", { namespace }),
  ];
  const applying = reconcileAll(plane.client, release, { wait: true, waveOf: ({ kind }) => (kind === "Job" ? 0 : 1) });
  await eventually(async () => {
    const [pod] = (await plane.client.list({ apiVersion: "v1", kind: "Pod", namespace })).items;
    const state = { terminated: { exitCode: 137, reason: "OOMKilled" } };
    const containerStatuses = [{ name: "app", image: "app", imageID: "", ready: false, restartCount: 0, state }];
    await plane.client.updateStatus({ ...pod!, status: { phase: "Failed", containerStatuses } });
  });
  expect((await applying).results).toMatchObject([
    { error: { reason: "RolloutFailed", message: expect.stringContaining("container app: OOMKilled, exit code 137") } },
    { error: { reason: "Skipped" } },
  ]);
});

describe.each([[{}], [{ check: "server" }]] as const)("a recreate with %j", (checking) => {
  const options = { ...recreate, ...checking };

  test("tells an immutable change that only the server knows from an invalid one", async () => {
    const namespace = await freshNamespace();
    const { object } = await reconcile(plane.client, gadget(namespace, { engine: "a" }));
    const refusal = { reason: "check" in checking ? "Immutable" : "Invalid", field: "spec.engine" };
    await expect(reconcile(plane.client, gadget(namespace, { engine: "b" }), checking)).rejects.toMatchObject(refusal);
    for (const spec of [
      { engine: "a", size: 11 },
      { engine: "b", size: 11 },
    ]) {
      await expect(reconcile(plane.client, gadget(namespace, spec), options)).rejects.toMatchObject({
        reason: "Invalid",
      });
    }
    expect(await uidOf(object)).toBe(object.metadata.uid);
    expect(await reconcile(plane.client, gadget(namespace, { engine: "b" }), options)).toMatchObject({
      action: "recreate",
      object: { spec: { engine: "b" } },
    });
  });

  test("of a Service keeps its node port, and is refused for a fault behind that port, or a taken address", async () => {
    const namespace = await freshNamespace();
    const nodePort = 30_000 + namespaces;
    const other = await plane.client.create<any>(buildService("other", { namespace }));
    const web = (clusterIP: string, more = {}) =>
      buildService("web", {
        namespace,
        spec: { type: "NodePort", clusterIP, ports: [{ port: 80, nodePort }], ...more },
      });
    const address = (last: number) => `10.96.0.${100 + 2 * namespaces + last}`;
    const { object } = await reconcile(plane.client, web(address(0)));
    for (const bad of [web(address(1), { externalIPs: ["127.0.0.1"] }), web(other.spec.clusterIP), web("192.0.2.1")]) {
      await expect(reconcile(plane.client, bad, options)).rejects.toMatchObject({ reason: "Invalid" });
      expect(await uidOf(object)).toBe(object.metadata.uid);
    }
    expect((await reconcile(plane.client, web(address(1)), options)).action).toBe("recreate");
  });
});

test("with the server's check, an unknown field keeps a recreate from starting", async () => {
  const namespace = await freshNamespace();
  const { object } = await reconcile(plane.client, gadget(namespace, { engine: "a" }));
  const misspelt = gadget(namespace, { engine: "b", sise: 1 });
  await expect(reconcile(plane.client, misspelt, { ...recreate, check: "server" })).rejects.toThrow("sise");
  expect(await uidOf(object)).toBe(object.metadata.uid);
});

test("a recreate goes through a quota that only the old object fills", async () => {
  const namespace = await freshNamespace();
  const pod = (cpu: string, command: string) =>
    buildPod("only", { namespace, container: { command: [command], resources: { requests: { cpu } } } });
  const { object } = await reconcile(plane.client, pod("600m", "a"));
  const quota = await plane.client.create(
    buildObject("v1", "ResourceQuota", "q", { spec: { hard: { pods: "1", "requests.cpu": "1" } } }, { namespace }),
  );
  await eventually(async () => (await plane.client.get<any>(refOf(quota))).status.used?.pods === "1");
  // Admission sees that status a moment later.
  const another = buildPod("another", { namespace, container: { resources: { requests: { cpu: "1m" } } } });
  await eventually(() => expect(plane.client.dryRun("create", another)).rejects.toThrow("exceeded quota"));

  await expect(reconcile(plane.client, pod("1100m", "b"), recreate)).rejects.toThrow("exceeded quota");
  expect(await uidOf(object)).toBe(object.metadata.uid);
  expect((await reconcile(plane.client, pod("900m", "b"), recreate)).action).toBe("recreate");
});

test("a recreated StatefulSet keeps its claim, and its pod unless that cannot be adopted", async () => {
  const namespace = await freshNamespace();
  const database = (storage: string, app: string) => {
    const claim = {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
    };
    const spec = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" }, volumeClaimTemplates: [claim] };
    return selecting(buildStatefulSet("db", { namespace, spec }), app);
  };
  const dependents = async (storage: string, app: string) => {
    const { uid } = (await reconcile(plane.client, database(storage, app), recreate)).object.metadata;
    const ownedUid = async (kind: string, name: string) => {
      const { metadata } = (await plane.client.get({ apiVersion: "v1", kind, namespace, name }))!;
      expect(metadata).toMatchObject({ ownerReferences: [{ uid }] });
      return metadata.deletionTimestamp ?? metadata.uid;
    };
    return eventually(async () => ({
      claim: await ownedUid("PersistentVolumeClaim", "data-db-0"),
      pod: await ownedUid("Pod", "db-0"),
    }));
  };
  const first = await dependents("1Gi", "a");
  expect(await dependents("2Gi", "a")).toEqual(first);
  const last = await dependents("2Gi", "b");
  expect([last.claim, last.pod === first.pod]).toEqual([first.claim, false]);
});

describe("killed at each request, and run again", () => {
  const options = { set: "app", prune: true, check: "server", stopOnError: true, concurrency: 1, ...recreate } as const;
  const release = (namespace: string, version: number) => [
    buildSecret("db", { password: `p${version}` }, { namespace }),
    version === 1 ? buildObject("v1", "ServiceAccount", "old", {}, { namespace }) : gadget(namespace, { size: 1 }),
    buildDeployment("web", { namespace, container: { envFrom: [{ secretRef: { name: "db" } }] } }),
  ];

  /** Gives the end state after each kill, and last that of a run which was not killed. */
  async function endStates(
    setUp: (namespace: string) => Promise<unknown>,
    work: (client: any, namespace: string, signal?: AbortSignal) => Promise<unknown>,
  ) {
    const states: { writes: string[]; objects: any[] }[] = [];
    for (let at = 0, wasKilled = true; wasKilled; at++) {
      const namespace = await freshNamespace();
      await setUp(namespace);
      // A kill before one request leaves what a kill after the one before does.
      const { client, writes } = observed(plane.client);
      wasKilled = await killedAt(client, at).run((mortal, signal) => work(mortal, namespace, signal));
      await work(plane.client, namespace);
      const kinds = [...release(namespace, 1), ...release(namespace, 2), buildConfigMap("any")].map(
        ({ apiVersion, kind }) => `${apiVersion} ${kind}`,
      );
      const lists = await Promise.all(
        [...new Set(kinds)].map((type) =>
          plane.client.list({ apiVersion: type.split(" ")[0]!, kind: type.split(" ")[1]!, namespace }),
        ),
      );
      const text = JSON.stringify(lists.flatMap(({ items }) => items.map(withoutIncidentals)));
      // Digests and set labels depend on the namespace.
      states.push({
        writes,
        objects: JSON.parse(text.replaceAll(namespace, "ns").replace(/\b[0-9a-f]{16,}\b/g, "digest")),
      });
    }
    return states;
  }

  test("an apply ends in the same state", async () => {
    const apply = async (client: any, namespace: string, version: number, signal?: AbortSignal) =>
      succeeded(await reconcileAll(client, release(namespace, version), { ...options, namespace, signal }));
    const states = await endStates(
      (namespace) => apply(plane.client, namespace, 1),
      (client, namespace, signal) => apply(client, namespace, 2, signal),
    );
    expect(states.length).toBeGreaterThan(15);
    expect(states.at(-1)!.objects.map(({ kind }) => kind)).toEqual(["Secret", "Deployment", "Gadget", "ConfigMap"]);
    for (const { objects } of states) expect(objects).toEqual(states.at(-1)!.objects);
  });

  test("a delete leaves nothing", async () => {
    const states = await endStates(
      (namespace) => reconcileAll(plane.client, release(namespace, 2), { ...options, namespace }),
      async (client, namespace, signal) =>
        succeeded(await deleteSet(client, { set: "app", namespace, wait: true, concurrency: 1, signal })),
    );
    expect(states.length).toBeGreaterThan(9);
    expect(states.flatMap(({ objects }) => objects)).toEqual([]);
  });

  test("a recreate ends in the same state, but for an undeclared count after a kill between its delete and its create", async () => {
    const web = (namespace: string, app: string) => {
      const object = selecting(buildDeployment("web", { namespace }), app);
      delete object.spec.replicas;
      return object;
    };
    const states = await endStates(
      async (namespace) => scaleWorkload(plane.client, (await reconcile(plane.client, web(namespace, "a"))).object, 40),
      (client, namespace, signal) => reconcile(client, web(namespace, "b"), { ...recreate, signal }),
    );
    const [expected] = states.at(-1)!.objects;
    expect([states.length, expected.spec.replicas]).toEqual([5, 40]);
    for (const { writes, objects } of states) {
      const replicas = writes.join() === "delete Deployment/web" ? 1 : 40;
      expect(objects).toEqual([{ ...expected, spec: { ...expected.spec, replicas } }]);
    }
  });
});

describe("a release that Helm installed", () => {
  const TEMPLATES = `
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data: { {{ .Values.name }}: "on" }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ name: http, port: {{ .Values.port }} }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, labels: { {{ .Values.name }}: "yes" } }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - { name: {{ .Values.name }}, image: "web:{{ .Values.port }}", ports: [{ name: http, containerPort: {{ .Values.port }} }] }
`;
  let folder: string;
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "chart-"));
    mkdirSync(join(folder, "chart/templates"), { recursive: true });
    writeFileSync(join(folder, "chart/Chart.yaml"), "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    writeFileSync(join(folder, "chart/templates/all.yaml"), TEMPLATES);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  function helm(...args: string[]): Promise<string> {
    const env = { HELM_CACHE_HOME: folder, HELM_CONFIG_HOME: folder, HELM_DATA_HOME: folder, KUBECACHEDIR: folder };
    return run(findProgram("helm"), ["--kubeconfig", plane.kubeconfig, ...args], { cwd: folder, env });
  }

  test.each([true, false])("with --server-side=%s is upgraded to what a fresh install is", async (serverSide) => {
    const namespace = await freshNamespace();
    const options = { namespace, set: "web", prune: true, takeOver: ["helm"] } as const;
    const objects = unwrap(parseManifests(await helm("template", "web", "./chart", "--set", "name=new,port=8080")));
    const fresh = await upgrade(plane, objects, options);
    const [listed] = await listSets(plane.client, { namespace });
    succeeded(await deleteSet(plane.client, { ...options, wait: true }));
    expect(Object.values(await stateOf(plane, listed!.members))).toEqual([undefined, undefined, undefined]);

    await helm(
      "install",
      "web",
      "./chart",
      "-n",
      namespace,
      `--server-side=${serverSide}`,
      "--set",
      "name=old,port=80",
    );
    const { preview, state } = await upgrade(plane, objects, options);
    expect(state).toEqual(fresh.state);
    expect(preview.results[0]).toMatchObject({ warnings: [expect.stringContaining("helm uninstall")] });
  });
});
