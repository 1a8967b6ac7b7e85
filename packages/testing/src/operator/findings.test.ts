// Small operators in pairs: a sound one that must pass, and one with a slip that must be found.
import { randomUUID } from "node:crypto";
import { expect, test } from "@jest/globals";
import { reconcile, reconcileAll, refOf } from "deploywright";
import { defineKind } from "deploywright/operator";
import { addFinalizer, createController, setStatus, withFinalizer } from "deploywright/runtime";
import {
  buildConfigMap,
  buildObject,
  buildSecret,
  buildStatefulSet,
  checkOperator,
  formatConvergence,
} from "deploywright/testing";
import { z } from "zod";

const MAPS = { apiVersion: "v1", kind: "ConfigMap" };
const CLAIMS = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
const SETS = { apiVersion: "apps/v1", kind: "StatefulSet" };
const SECRETS = { apiVersion: "v1", kind: "Secret" };
const SERVICES = { apiVersion: "v1", kind: "Service" };
const NAMESPACES = { apiVersion: "v1", kind: "Namespace" };
const inDefault = (kind: typeof MAPS, name: string) => ({ ...kind, namespace: "default", name });

type Logic = (site: any, context: any, outside: <T extends object>(system: T) => T) => Promise<any>;

/** The report on a plain controller of Sites. Unless `more` asks for them, there are no faults and no pods. */
async function report(spec: z.ZodRawShape, logic: Logic, { controller, objects = [], scope, ...more }: any = {}) {
  const status = z.object({ text: z.string(), appliedGeneration: z.int() });
  const Site = defineKind({ group: "example.com", version: "v1", kind: "Site", scope, spec: z.object(spec), status });
  const result = await checkOperator({
    faults: [],
    workloads: false,
    objects: [Site.crd, Site.build({ name: "home" }, {}), ...objects],
    operator: ({ client, outside }) => [
      createController({
        client,
        name: "sites",
        for: Site,
        owns: [MAPS],
        reconcile: (site: any, context: any) => logic(site, context, outside),
        ...controller,
      }),
    ],
    ...more,
  });
  return formatConvergence(result);
}

const PASSES = /^No failure/;
const size = z.int().min(1).max(2).default(1);
const page = (owner: any, { client }: any, text = "hello") =>
  reconcile(client, buildConfigMap("page", { text }), { owner });

test("an object that is read must be watched", async () => {
  const logic: Logic = async (site, { client }) =>
    setStatus(client, site, { text: (await client.get(inDefault(MAPS, "theme")))?.data.color ?? "none" });
  const check = (wakes: (event: { type: string }) => boolean) => {
    const watches = [
      { query: { ...MAPS, predicate: wakes }, map: (_: unknown, sites: any) => sites.list().map(refOf) },
    ];
    return report({}, logic, { objects: [buildConfigMap("theme", { color: "red" })], controller: { watches } });
  };
  expect(await check(() => true)).toMatch(PASSES);
  expect(await check(({ type }) => type !== "MODIFIED")).toMatch(/editing data.color of ConfigMap[^]*status.text/);
  expect(await check(({ type }) => type !== "DELETED")).toMatch(/deleting ConfigMap default\/theme, then a restart/);
  expect(await check(({ type }) => type !== "ADDED")).toMatch(/creating ConfigMap default\/theme late/);
});

test("a pause, a name of nothing and a copy of the generation are no failure", async () => {
  const spec = { paused: z.boolean().default(false), theme: z.string().optional(), size };
  const logic: Logic = async (site, context) => {
    const { paused, theme } = site.spec;
    if (paused || (theme && !(await context.client.get(inDefault(MAPS, theme))))) return;
    await page(site, context);
    await setStatus(context.client, site, { appliedGeneration: site.metadata.generation });
  };
  expect(await report(spec, logic)).toMatch(PASSES);
});

test("nor is a Namespace, which is never pruned", async () => {
  const logic: Logic = (owner, { client }) => {
    const children = ["a", "b"].slice(0, owner.spec.size).map((name) => ({ ...NAMESPACES, metadata: { name } }));
    return reconcileAll(client, children, { owner, prune: true, pruneKinds: [NAMESPACES] });
  };
  expect(await report({ size }, logic, { scope: "Cluster", controller: { owns: [NAMESPACES] } })).toMatch(PASSES);
});

test("nor is a field that is no longer declared, and keeps its value", async () => {
  const logic: Logic = (owner, { client }) => {
    const spec = { ports: [{ port: 80 }], ...(owner.spec.size === 1 && { sessionAffinity: "None" }) };
    return reconcile(client, { ...SERVICES, metadata: { name: "web" }, spec }, { owner });
  };
  expect(await report({ size }, logic, { controller: { owns: [SERVICES] } })).toMatch(PASSES);
});

test("an outside system's ids count as what they stand for, also in a Secret, and its other answers do not", async () => {
  const hosts = new Map<string, string>();
  const cloud = {
    create: (uid: string) => hosts.get(uid) ?? hosts.set(uid, `host-${hosts.size}`).get(uid)!,
    addressOf: (host: string) => `${host}.example.com`,
    state: () => (hosts.has("asked") ? "running" : hosts.set("asked", "") && "pending"),
  };
  const more = { beforeRun: () => hosts.clear(), controller: { owns: [SECRETS], skipStatusChanges: true } };
  const copies: Logic = (owner, { client }, outside) => {
    const address = outside(cloud).addressOf(outside(cloud).create(owner.metadata.uid));
    return reconcile(client, { ...buildSecret("access"), data: { address: btoa(address) } }, { owner });
  };
  expect(await report({}, copies, more)).toMatch(PASSES);
  const neverAsksAgain: Logic = (site, { client }, outside) =>
    setStatus(client, site, { text: outside(cloud).state() });
  expect(await report({}, neverAsksAgain, more)).toMatch(/After a restart:[^]*status.text is "running", not "pending"/);
});

test("a fault may change the order in which ids are given out, but not their number", async () => {
  const disks: string[] = [];
  const cloud = {
    find: (uid: string) => (disks.includes(uid) ? `d${disks.indexOf(uid) + 1}` : undefined),
    create: (uid: string) => `d${disks.push(uid)}`,
  };
  const check = (looksUp: boolean) => {
    const logic: Logic = async (site, { client }, outside) => {
      const { uid } = site.metadata;
      const { find, create } = outside(cloud);
      const text = site.status?.text ?? (looksUp ? find(uid) : undefined) ?? create(uid);
      await setStatus(client, site, { text });
    };
    const objects = [buildObject("example.com/v1", "Site", "shop", {})];
    return report({}, logic, { objects, faults: ["lostReply"], beforeRun: () => (disks.length = 0) });
  };
  expect(await check(true)).toMatch(PASSES);
  expect(await check(false)).toMatch(/outside create\(\)[^]*status.text is "d3", not "d1"/);
});

test("a password is made anew neither for a new generation nor for a missing workload", async () => {
  const check = (isNew: (site: any, set: unknown) => boolean) => {
    const logic: Logic = async (owner, { client }) => {
      const ignore = isNew(owner, await client.get(inDefault(SETS, "home"))) ? [] : ["data.key"];
      await reconcile(client, buildSecret("key", { key: randomUUID() }), { owner, ignore });
      await reconcile(client, buildStatefulSet("home"), { owner });
      await setStatus(client, owner, { appliedGeneration: owner.metadata.generation });
    };
    return report({ size }, logic, { controller: { owns: [SECRETS, SETS] } });
  };
  expect(await check(() => false)).toMatch(PASSES);
  expect(await check((_, set) => !set)).toMatch(/deleting StatefulSet default\/home:[^]*default\/key has other data/);
  expect(await check(({ metadata, status }) => metadata.generation !== status?.appliedGeneration)).toMatch(
    /the watches miss:[^]*default\/key has other data/,
  );
});

test("a text is sought that the child takes", async () => {
  const logic: Logic = async (owner, { client }) => {
    const template = { spec: { restartPolicy: "Never", containers: [{ name: "dump", image: "dump" }] } };
    const spec = { schedule: owner.spec.schedule, jobTemplate: { spec: { template } } };
    const job = { apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "dump" }, spec };
    if (spec.schedule) await reconcile(client, job, { owner });
  };
  expect(await report({ schedule: z.string().optional() }, logic)).toMatch(
    /"0 3 \* \* \*", then removing spec.schedule[^]*CronJob default\/dump should not exist/,
  );
});

const claimed = (cleanUp: (site: any, client: any) => Promise<unknown>, scaleDown?: Logic): Logic => {
  const labels = { app: "home" };
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const spec = {
    serviceName: "home",
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "web", image: "web" }] } },
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
  };
  return (owner, { client }, outside) =>
    withFinalizer(client, owner, "example.com/claims", {
      cleanUp: async () => {
        await cleanUp(owner, client);
      },
      async apply() {
        const set = { ...SETS, metadata: { name: "home" }, spec: { ...spec, replicas: owner.spec.size } };
        const before = await client.get(inDefault(SETS, "home"));
        await reconcile(client, set, { owner });
        if (before?.spec.replicas > owner.spec.size) await scaleDown?.(owner, client, outside);
      },
    });
};
const withPods = { workloads: true, controller: { owns: [SETS] } };

const rememberedTier = new Map<string, string>();
const tiers = { put: (tier: string) => void rememberedTier.set("home", tier), get: () => rememberedTier.get("home") };

test.each<[string, z.ZodRawShape, Logic, object, RegExp]>([
  [
    "a cleanup that hits a later owner's data",
    {},
    claimed(async (_, client) => {
      await reconcile(client, { ...SETS, metadata: { namespace: "default", name: "home" } }, { enabled: false });
      for (const claim of (await client.list(CLAIMS)).items) await client.delete(refOf(claim));
    }),
    withPods,
    /caches from the time of the deletion:[^]*PersistentVolumeClaim default\/data-home-0 was deleted/,
  ],
  [
    "a claim that only the pass that scales down deletes",
    { size },
    claimed(
      async () => {},
      (_, client) => client.delete(inDefault(CLAIMS, "data-home-1")),
    ),
    { ...withPods, faults: ["crashBefore"] },
    /crash before call \d+ \(delete[^]*data-home-1 is left behind/,
  ],
  [
    "a swallowed error that only a repair meets",
    {},
    async (site, context) => {
      await page(site, context).catch(() => {});
      await setStatus(context.client, site, { text: "done" });
    },
    { faults: ["serverError"] },
    /After deleting ConfigMap default\/page:[^]*is missing/,
  ],
  [
    "a failed read that is taken for no password",
    {},
    async (owner, { client }) => {
      const old = await client.get(inDefault(SECRETS, "key"), { fresh: true }).catch(() => undefined);
      await reconcile(client, { ...buildSecret("key"), data: old?.data ?? { key: btoa(randomUUID()) } }, { owner });
    },
    { faults: ["serverError"], controller: { owns: [SECRETS] } },
    /Secret default\/key has other data than before/,
  ],
  [
    "drift in a child that is written by hand",
    { size },
    async (site, { client }) => {
      const { generation, uid } = site.metadata;
      const ownerReferences = [{ apiVersion: site.apiVersion, kind: "Site", name: "home", uid, controller: true }];
      const data = { size: String(site.spec.size) };
      const live = await client.get(inDefault(MAPS, "page"));
      if (!live)
        await client.create({ ...MAPS, metadata: { namespace: "default", name: "page", ownerReferences }, data });
      else if (site.status?.appliedGeneration !== generation) await client.update({ ...live, data });
      await setStatus(client, site, { appliedGeneration: generation });
    },
    {},
    /After editing data.size of ConfigMap default\/page/,
  ],
  [
    "an optional child of a known kind that is not kept up",
    { size },
    async (site, context) => {
      const isOn = site.spec.size > 1;
      await page(site, context);
      if (site.status?.text === String(isOn)) return;
      await reconcile(context.client, buildConfigMap("more"), { owner: site, enabled: isOn });
      await setStatus(context.client, site, { text: String(isOn) });
    },
    {},
    /After deleting ConfigMap default\/more/,
  ],
  [
    "an outside system that is not updated",
    { tier: z.enum(["free", "paid"]).default("free") },
    async (site, { client }, outside) => {
      if (!outside(tiers).get()) outside(tiers).put(site.spec.tier);
      await setStatus(client, site, { text: outside(tiers).get() });
    },
    { beforeRun: () => rememberedTier.clear() },
    /status.text is "free", not "paid"/,
  ],
  [
    "a condition that is never taken back, and blames no other",
    { size },
    (site, { client }) => {
      const types = site.spec.size > 1 ? ["Large", "Ready"] : ["Ready"];
      return setStatus(client, site, { conditions: types.map((type) => ({ type, status: true, reason: "Seen" })) });
    },
    {},
    /starting there:\n.*status.conditions\[type=Large\] is \{.*, not nothing\n/,
  ],
  [
    "a list that is followed by its length",
    { hosts: z.array(z.enum(["a", "b"])).default(["a", "b"]) },
    async (site, { client }) => {
      const known: string[] = site.status?.text?.split("") ?? [];
      const hosts: string[] = site.spec.hosts;
      await setStatus(client, site, { text: hosts.map((host, index) => known[index] ?? host).join("") });
    },
    {},
    /setting spec.hosts of Site default\/home to \["b"\]/,
  ],
  [
    "a slip behind an invented text",
    { tls: z.object({ name: z.string() }).optional() },
    async ({ spec }) => {
      String(spec.tls?.issuer.name);
    },
    {},
    /setting spec.tls[^]*Cannot read properties of undefined.*\n  at .*findings.test.ts:\d+/,
  ],
  [
    "a stamp that wakes its writer",
    {},
    (site, { client, clock }) => setStatus(client, site, { text: new Date(clock.now()).toISOString() }),
    { maxPasses: 10 },
    /updateStatus Site default\/home was sent more than 10 times/,
  ],
  ["a requeue without a wait", {}, async () => ({ requeueAfterMs: 1 }), {}, /keeps asking for Site default\/home/],
  [
    "a finalizer without a domain that stays",
    {},
    (site, { client }) => addFinalizer(client, site, "cleanup"),
    {},
    /keeps the finalizer cleanup/,
  ],
])("it finds %s", async (_, spec, logic, more, says) => {
  expect(await report(spec, logic, more)).toMatch(says);
});
