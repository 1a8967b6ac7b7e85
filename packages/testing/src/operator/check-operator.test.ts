import { expect, test } from "@jest/globals";
import { DeploywrightError, reconcile } from "deploywright";
import { defineController, defineKind, defineOperator } from "deploywright/operator";
import { createController, type ReconcileContext, setStatus, withFinalizer } from "deploywright/runtime";
import {
  buildConfigMap,
  buildObject,
  checkConvergence,
  checkOperator,
  formatConvergence,
  type OperatorScenario,
} from "deploywright/testing";
import { z } from "zod";

const SITES = { apiVersion: "example.com/v1", kind: "Site" };
const MAPS = { apiVersion: "v1", kind: "ConfigMap" };
const home = buildObject(SITES.apiVersion, SITES.kind, "home", { spec: {} });

const records = new Set<string>();
const fake = { dns: { add: (id: string) => void records.add(id), remove: (id: string) => void records.delete(id) } };

type Logic = (site: any, context: ReconcileContext, life: { dns: typeof fake.dns; memory: Set<string> }) => unknown;

const plain = (logic: Logic, more: Partial<OperatorScenario> = {}): OperatorScenario => ({
  objects: [home],
  workloads: false,
  faults: [],
  beforeRun: () => records.clear(),
  operator({ client, outside }) {
    const life = { dns: outside(fake).dns, memory: new Set<string>() };
    const run = async (site: any, context: ReconcileContext) => {
      await logic(site, context, life);
    };
    return [createController({ client, name: "sites", for: SITES, owns: [MAPS], reconcile: run })];
  },
  ...more,
});
const page = (owner: any, { client }: ReconcileContext, data = { text: "hello" }) =>
  reconcile(client, buildConfigMap("page", data), { owner });
const report = async (scenario: OperatorScenario) => formatConvergence(await checkOperator(scenario));
const atRest: OperatorScenario["atRest"] = async ({ list }) => records.size === (await list(SITES)).items.length;

const guarded =
  (isEarly: boolean): Logic =>
  async (site, context, { dns }) => {
    const { uid, deletionTimestamp } = site.metadata;
    if (isEarly && !deletionTimestamp) dns.add(uid);
    await withFinalizer(context.client, site, "example.com/dns", {
      apply: () => dns.add(uid),
      cleanUp: () => dns.remove(uid),
    });
  };

test("a sound controller passes, with an outside system that is called synchronously", async () => {
  expect(await report(plain(guarded(false), { atRest, faults: undefined as never }))).toMatch(
    /^No failure in \d\d runs/,
  );
});

test("a failure is the same each time, and can be replayed", async () => {
  const scenario = plain(guarded(true), { atRest, faults: ["crashAfter"] });
  const { failures } = await checkOperator(scenario);
  expect(failures[0]?.message).toMatch(
    /crash after call 3 \(outside dns.add\(\)\):\n.*while the operator is down:\natRest/,
  );
  expect((await checkOperator(scenario)).failures).toEqual(failures);
  expect((await checkOperator({ ...scenario, replay: failures[0]!.faults })).failures).toEqual([failures[0]]);
  const replay = [{ call: 1, fault: "lostReply", during: "another run" } as const];
  await expect(checkOperator({ ...scenario, replay })).rejects.toThrow("the logic has changed");
});

test.each<[string, OperatorScenario, RegExp]>([
  [
    "a child without an owner",
    plain((_, context) => page(undefined, context)),
    /ConfigMap default\/page is left behind/,
  ],
  [
    "a child that is never repaired",
    plain(async (site, context) => (await context.client.list(MAPS)).items.length > 0 || page(site, context)),
    /After editing data.text of ConfigMap default\/page/,
  ],
  [
    "an error that is swallowed only in a repair",
    plain(
      async (site, context) => {
        const exists = (await context.client.list(MAPS)).items.length > 0;
        await page(site, context).catch((error) => exists || Promise.reject(error));
      },
      { faults: ["serverError"] },
    ),
    /server error[^]*update ConfigMap[^]*After editing data.text/i,
  ],
  [
    "a time in a child",
    plain((site, context) => page(site, context, { text: new Date(context.clock.now()).toISOString() })),
    /After a restart:[^]*data.text/,
  ],
  [
    "a finalizer that is never removed",
    plain(
      (site, { client }) =>
        site.metadata.deletionTimestamp ?? withFinalizer(client, site, "example.com/x", { apply() {}, cleanUp() {} }),
    ),
    /never goes: it keeps the finalizer example.com\/x/,
  ],
  [
    "a memory that goes by name",
    plain(
      (site, { client }, { memory }) =>
        memory.has(site.metadata.name) || (memory.add(site.metadata.name) && setStatus(client, site, { seen: true })),
    ),
    /creating it again:[^]*status/,
  ],
  [
    "a status that is sent by update",
    plain((site, { client }) => client.update({ ...site, status: { seen: true } })),
    /dropped status.seen/,
  ],
  [
    "a cache that is trusted after a restart",
    plain(
      async (site, { client }) => {
        const ownerReferences = [{ ...SITES, name: "home", uid: site.metadata.uid, controller: true }];
        const metadata = { namespace: "default", generateName: "page-", ownerReferences };
        if ((await client.list(MAPS)).items.length === 0) await client.create({ ...MAPS, metadata });
      },
      { faults: ["staleRead"] },
    ),
    /restart with caches that lack call \d+[^]*there are 2, not 1/,
  ],
  [
    "a missing right",
    plain(page as Logic, { serviceAccount: { namespace: "default", name: "x" } }),
    /cannot list resource "sites"/,
  ],
  ["nothing to reconcile", plain(() => {}, { objects: [] }), /Controller sites never ran/],
])("it finds %s", async (_, scenario, says) => {
  expect(await report(scenario)).toMatch(says);
});

test("a text that the schema allows and the operator rejects is left out, unlike a number in range", async () => {
  const spec = z.object({ theme: z.string().default("light"), columns: z.int().min(1).max(3).default(1) });
  const Site = defineKind({ group: "example.com", version: "v1", kind: "Site", spec });
  const check = (mostColumns: number) => {
    const controller = defineController({
      for: Site,
      owns: [MAPS],
      reconcile({ spec: { theme, columns } }) {
        if (theme !== "light" || columns > mostColumns) throw new DeploywrightError("Invalid", "no such layout");
        return { children: [buildConfigMap("page", { columns: String(columns) })] };
      },
    });
    return report({
      operator: () => defineOperator({ name: "sites", controllers: [controller] }),
      objects: [home],
      faults: [],
      workloads: false,
    });
  };
  expect(await check(3)).toMatch(/^No failure/);
  expect(await check(2)).toMatch(/After setting spec.columns of Site default\/home to 3:\n.*gave up/);
});

test("a claim that may only grow is bound, and is not asked to shrink", async () => {
  const Site = defineKind({
    group: "example.com",
    version: "v1",
    kind: "Site",
    spec: z.object({ size: z.int().min(1).default(1) }),
    rules: [{ path: "spec.size", rule: "self >= oldSelf" }],
  });
  const claims = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
  const sizes = new Set<number>();
  const controller = defineController({
    for: Site,
    owns: [claims],
    reconcile({ spec: { size } }) {
      sizes.add(size);
      const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: `${size}Gi` } } };
      return { children: [{ ...claims, metadata: { name: "data" }, spec }] };
    },
  });
  const operator = () => defineOperator({ name: "sites", controllers: [controller] });
  expect(await report({ operator, objects: [home], faults: [] })).toMatch(/^No failure/);
  expect([...sizes]).toEqual([1, 2]);
});

test("bad options are refused", async () => {
  await expect(checkOperator({} as never)).rejects.toThrow("operator must be a function");
  await expect(checkOperator({ operator: () => 1 as never })).rejects.toThrow(
    "must return the result of defineOperator",
  );
});

test("checkConvergence fails on a final error, and on logic that never ran", async () => {
  const asFinal = ({ message }: Error) => Promise.reject(new DeploywrightError("Invalid", message));
  const gaveUp = await checkConvergence({
    reconcile: (client) => reconcile(client, buildConfigMap("a")).catch(asFinal),
  });
  expect(formatConvergence(gaveUp)).toMatch(/lost reply.*\nA controller would give up/);
  const idle = await checkConvergence({
    objects: [{ ...home, metadata: { name: "home" } }],
    reconcile: (client) => client.get({ ...SITES, namespace: "default", name: "home" }),
  });
  expect(formatConvergence(idle)).toMatch(/never ran: Site home has no namespace/);
});
