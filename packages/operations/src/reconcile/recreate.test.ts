import { describe, expect, test } from "@jest/globals";
import { DeploywrightError, reconcile, refOf, scaleWorkload } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { buildDeployment, buildStatefulSet, createTestClock, createTestCluster } from "deploywright/testing";
import { around, secret } from "../../../../test/support/deploy-tools.js";

const options = { onImmutable: "recreate" } as const;

function selecting(object: any, app: string): any {
  object.spec.selector = { matchLabels: { app } };
  object.spec.template.metadata.labels = { app };
  return object;
}

function web(app: string): any {
  const object = selecting(buildDeployment("web"), app);
  delete object.spec.replicas;
  return object;
}

async function scaledTo40() {
  const host = createMemoryClient();
  const { object: old } = await scaleWorkload(host, (await reconcile(host, web("a"))).object, 40);
  const state = async () => {
    const { spec } = (await host.get<any>(refOf(old))) ?? {};
    return spec && `${spec.selector.matchLabels.app} ${spec.replicas}`;
  };
  return { host, old, state };
}

const error = (reason: string, message = "no") => new DeploywrightError(reason, message);

describe("after the delete", () => {
  test.each([
    ["a conflict", error("Conflict")],
    ["an outage", error("ServiceUnavailable")],
    ["a quota that still counts the old object", error("Forbidden", "exceeded quota")],
    ["a host's own error", new Error("socket hang up")],
  ])("a create that meets %s is sent again as it was", async (_, failure) => {
    const { host, state } = await scaledTo40();
    const bodies: unknown[] = [];
    const client = around(host, {
      create: (proceed, body) => (bodies.push(body) < 3 ? Promise.reject(failure) : proceed()),
    });
    expect((await reconcile(client, web("b"), options)).action).toBe("recreate");
    expect([await state(), bodies]).toEqual(["b 40", [bodies[0], bodies[0], bodies[0]]]);
  });

  test.each(["delete", "create"])("a lost reply to the %s loses nothing", async (verb) => {
    const { host, state } = await scaledTo40();
    let calls = 0;
    const client = around(host, {
      [verb]: (proceed) => (calls++ > 0 ? proceed() : proceed().then(() => Promise.reject(error("UnknownOutcome")))),
    });
    expect([(await reconcile(client, web("b"), options)).action, await state()]).toEqual(["recreate", "b 40"]);
  });

  test("an abort does not keep the new object from being created", async () => {
    const { host, state } = await scaledTo40();
    const stop = new AbortController();
    const client = around(host, { delete: (proceed) => proceed().then(() => stop.abort()) });
    await reconcile(client, web("b"), { ...options, signal: stop.signal });
    expect(await state()).toBe("b 40");
  });

  test("an old object that lingers is waited for, for a bounded time", async () => {
    for (const [releasedAtMs, outcome] of [
      [5000, "recreate"],
      [60_000, "Terminating"],
    ] as const) {
      const { host, old } = await scaledTo40();
      await host.update({ ...old, metadata: { ...old.metadata, finalizers: ["example.com/hold"] } });
      const clock = createTestClock(0);
      const client = around(Object.assign(host, { clock }), {
        async create(proceed) {
          const live = clock.now() >= releasedAtMs ? await host.get(refOf(old)) : undefined;
          if (live) await host.update({ ...live, metadata: { ...live.metadata, finalizers: [] } });
          return proceed();
        },
      });
      const ended = reconcile(client, web("b"), options).then(
        ({ action, object }) => [action, object.spec.replicas],
        ({ reason }) => [reason, 40],
      );
      await clock.advance(40_000);
      expect(await ended).toEqual([outcome, 40]);
    }
  });
});

describe("a delete that the server carries out after we have stopped waiting loses nothing", () => {
  test("after a timeout", async () => {
    const { host, state } = await scaledTo40();
    let late: (() => Promise<unknown>) | undefined;
    const client = around(host, {
      delete(proceed) {
        if (late) return proceed();
        late = proceed;
        throw error("UnknownOutcome");
      },
    });
    await reconcile(client, web("b"), options).catch(() => {});
    await late!().catch(() => {});
    expect(await state()).toBe("b 40");
  });

  test("after an abort", async () => {
    const { host, state } = await scaledTo40();
    const stop = new AbortController();
    let late = async (): Promise<unknown> => undefined;
    const client = around(host, {
      delete(proceed, ref, { signal, ...rest }) {
        stop.abort();
        if (!signal) return proceed();
        late = () => host.delete(ref, rest);
        throw signal.reason;
      },
    });
    await reconcile(client, web("b"), { ...options, signal: stop.signal }).catch(() => {});
    await late();
    expect(await state()).toBe("b 40");
  });
});

test("the old object is not taken for a new one whose reply was lost", async () => {
  const { host, state } = await scaledTo40();
  const calls = { delete: 0, create: 0 };
  const client = around(host, {
    delete: (proceed) => (calls.delete++ > 0 ? proceed() : Promise.reject(error("NotFound"))),
    create: (proceed) => (calls.create++ > 0 ? proceed() : Promise.reject(error("UnknownOutcome"))),
  });
  await reconcile(client, web("b"), options);
  expect(await state()).toBe("b 40");
});

test.each([
  ["delete", { enabled: false }],
  ["update", {}],
  ["dryRun", { check: "server" }],
] as const)("a refused %s quotes no stored value of a Secret, though the host gave no kind", async (verb, given) => {
  const host = createMemoryClient();
  await reconcile(host, secret("db", "old-password"), { namespace: "default" });
  const client = around(host, {
    get: async (proceed) => ({ ...(await proceed()), apiVersion: undefined, kind: undefined }),
    [verb]: () => Promise.reject(error("Forbidden", "old-password is in use")),
  });
  await expect(reconcile(client, secret("db", "next"), { namespace: "default", ...given })).rejects.toThrow(
    "[redacted] is in use",
  );
});

test("a delete that failed leaves the old object, and its error", async () => {
  const { host, state } = await scaledTo40();
  const client = around(host, { delete: () => Promise.reject(error("UnknownOutcome")) });
  await expect(reconcile(client, web("b"), options)).rejects.toMatchObject({ reason: "UnknownOutcome" });
  expect(await state()).toBe("a 40");
});

test.each([
  ["a policy", "a policy denies it", "a 40"],
  [
    "a quota that the old object fills",
    "exceeded quota: q, requested: count/deployments.apps=1, used: count/deployments.apps=2, limited: count/deployments.apps=2",
    "b 40",
  ],
  [
    "a quota that is overdrawn",
    "exceeded quota: q, requested: count/deployments.apps=1, used: count/deployments.apps=3, limited: count/deployments.apps=2",
    "a 40",
  ],
])("the server judges the new object first: refused by %s", async (_, message, after) => {
  const { host, state } = await scaledTo40();
  const client = around(host, { dryRun: () => Promise.reject(error("Forbidden", message)) });
  await reconcile(client, web("b"), options).catch(() => {});
  expect(await state()).toBe(after);
});

test.each([
  ["adopts", "a", true],
  ["cannot adopt", "b", false],
])("a StatefulSet keeps its claims, and the pods that the new one %s: %s %s", async (_, app, keepsPods) => {
  const database = (storage: string, selected: string) => {
    const claim = {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
    };
    const spec = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" }, volumeClaimTemplates: [claim] };
    return selecting(buildStatefulSet("db", { replicas: 2, spec }), selected);
  };
  const cluster = createTestCluster();
  const { client, admin } = cluster;
  const { object } = await reconcile(client, database("1Gi", "a"));
  await cluster.settle();
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "StatefulSet", name: "db", uid: object.metadata.uid! }];
  const spec = object.spec.volumeClaimTemplates[0].spec;
  await admin.create({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data-db-7", namespace: "default", ownerReferences },
    spec,
  });
  const uidsOf = async (kind: string) =>
    (await admin.list({ apiVersion: "v1", kind })).items.map(
      ({ metadata }) => metadata.deletionTimestamp ?? metadata.uid,
    );
  const claims = await uidsOf("PersistentVolumeClaim");
  const pods = await uidsOf("Pod");

  await cluster.until(reconcile(client, database("2Gi", app), options));
  await cluster.settle();
  expect(await uidsOf("PersistentVolumeClaim")).toEqual(claims);
  expect((await uidsOf("Pod")).map((uid) => pods.includes(uid))).toEqual([keepsPods, keepsPods]);
  await cluster.close();
});

test.each([
  ["annotations", "helm.sh/resource-policy", "keep"],
  ["annotations", "deploywright/prune", "false"],
  ["labels", "kustomize.toolkit.fluxcd.io/prune", "disabled"],
])("a keep marker that someone added to the %s outlives a recreate: %s", async (place, key, value) => {
  const { host, old } = await scaledTo40();
  const metadata = { ...old.metadata, [place]: { ...(old.metadata as any)[place], [key]: value } };
  await host.update({ ...old, metadata }, { fieldManager: "kubectl-edit" });
  for (const action of ["recreate", "none"]) {
    expect(await reconcile(host, web("b"), options)).toMatchObject({
      action,
      object: { metadata: { [place]: { [key]: value } } },
    });
  }
});

test("a keep marker that is no longer declared goes, by an update or a recreate", async () => {
  for (const app of ["a", "b"]) {
    const host = createMemoryClient();
    const marked = web("a");
    marked.metadata.annotations = { "helm.sh/resource-policy": "keep" };
    await reconcile(host, marked);
    const { object } = await reconcile(host, web(app), options);
    expect(Object.keys(object.metadata.annotations!)).not.toContain("helm.sh/resource-policy");
  }
});
