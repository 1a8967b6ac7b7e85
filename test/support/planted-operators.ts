// The Database example with one bug at a time. Where defineController makes a bug impossible, the controller is plain.
import { createCatalog, readinessOf, reconcileAll, unwrap } from "deploywright";
import { defineController, defineOperator } from "deploywright/operator";
import { createController, setStatus, withFinalizer } from "deploywright/runtime";
import type { OperatorScenario, OperatorTestHost } from "deploywright/testing";
import { childrenOf, Database, databaseOperator } from "../../examples/operator/operator.js";

const object = (properties: object) => ({ type: "object", properties });
const endpoint = object({ port: { type: "string" }, interval: { type: "string", pattern: "^[0-9]+[smh]$" } });
const selector = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const serviceMonitorCrd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "servicemonitors.monitoring.coreos.com" },
  spec: {
    group: "monitoring.coreos.com",
    scope: "Namespaced",
    names: { kind: "ServiceMonitor", plural: "servicemonitors" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: object({ spec: object({ selector, endpoints: { type: "array", items: endpoint } }) }),
        },
      },
    ],
  },
};

const OWNS = [
  { apiVersion: "v1", kind: "Secret" },
  { apiVersion: "v1", kind: "Service" },
  { apiVersion: "apps/v1", kind: "StatefulSet" },
  { apiVersion: "policy/v1", kind: "PodDisruptionBudget" },
  { apiVersion: "batch/v1", kind: "CronJob" },
  { apiVersion: "monitoring.coreos.com/v1", kind: "ServiceMonitor", optional: true },
];

/** Each bucket's name, with the database that it is for. */
const stored = new Map<string, string>();
const fakeBuckets = {
  async ensure(id: string) {
    stored.set(`db-${id}`, id);
    return `db-${id}`;
  },
  async create(id: string) {
    const name = `bucket-${stored.size}`;
    stored.set(name, id);
    return name;
  },
  async remove(id: string) {
    for (const [name, owner] of stored) if (owner === id) stored.delete(name);
  },
};
type Buckets = typeof fakeBuckets;

const scenarioOf = (operator: OperatorScenario["operator"]): OperatorScenario => ({
  operator,
  objects: [Database.build({ namespace: "shop", name: "orders" }, {})],
  catalog: unwrap(createCatalog([Database.crd, serviceMonitorCrd])),
  beforeRun: () => stored.clear(),
  atRest: async ({ list }) => stored.size === (await list(Database)).items.length,
});

export const example = scenarioOf(({ outside }) => databaseOperator(outside(fakeBuckets)));

type Changes = {
  bucket?(this: void, db: any, buckets: Buckets): Promise<string>;
  /** Edits, in place, what the example's reconcile returns. */
  edit?(
    this: void,
    result: { children: any[]; status: any; child(this: void, kind: string): any },
    db: any,
    context: any,
  ): unknown;
  finalize?(this: void, db: any, buckets: Buckets): unknown;
};

export const defined = ({ bucket: bucketOf, edit, finalize }: Changes): OperatorScenario =>
  scenarioOf(({ outside }) => {
    const buckets = outside(fakeBuckets);
    const controller = defineController({
      for: Database,
      owns: OWNS,
      async reconcile(db, context) {
        const bucket = await (bucketOf ? bucketOf(db, buckets) : buckets.ensure(db.metadata.uid));
        const children: any[] = childrenOf(db, bucket);
        const status = { bucket, host: db.metadata.name };
        await edit?.({ children, status, child: (kind) => children.find((each) => each?.kind === kind) }, db, context);
        return { children, status };
      },
      finalize: (db) => (finalize ? finalize(db, buckets) : buckets.remove(db.metadata.uid)),
    });
    return defineOperator({ name: "databases", controllers: [controller] });
  });

function plainController({ client, outside }: OperatorTestHost, owns: typeof OWNS, releasesFirst: boolean) {
  const buckets = outside(fakeBuckets);
  return createController<any>({
    client,
    name: "databases",
    for: { apiVersion: Database.apiVersion, kind: Database.kind },
    owns,
    async reconcile(db, { client }) {
      const cleanUp = () => buckets.remove(db.metadata.uid);
      await withFinalizer(client, db, "db.example.com/bucket", {
        cleanUp: releasesFirst ? () => {} : cleanUp,
        async apply(owner) {
          const bucket = await buckets.ensure(db.metadata.uid);
          const children = childrenOf(db, bucket).flatMap((child: any) => (child ? (child.object ?? child) : []));
          const result = await reconcileAll(client, children, {
            owner,
            prune: true,
            pruneKinds: OWNS.map(({ apiVersion, kind }) => ({ apiVersion, kind, namespace: db.metadata.namespace })),
            optionsFor: ({ kind }) => (kind === "Secret" ? { ignore: ["data.password"] } : undefined),
          });
          if (!result.ok) throw result.error;
          const status = result.results.every(({ object }: any) => !object || readinessOf(object).state === "ready");
          await setStatus(client, owner, { bucket, conditions: [{ type: "Ready", status, reason: "Checked" }] });
        },
      });
      if (releasesFirst && db.metadata.deletionTimestamp) await cleanUp();
    },
  });
}

export const plain = ({ owns = OWNS, releasesFirst = false } = {}): OperatorScenario =>
  scenarioOf((host) => [plainController(host, owns, releasesFirst)]);

const endpointOf = (monitor: any): object => monitor?.spec.endpoints[0] ?? {};

/** Each bug, with what its failure must say. */
export const BUGS: Record<string, [OperatorScenario, RegExp]> = {
  "a password is made anew on each pass": [
    { ...defined({ edit: ({ children }) => (children[0] = children[0].object) }), maxPasses: 20 },
    /update Secret shop\/orders \(data.password/,
  ],
  "a PodDisruptionBudget is invalid": [
    defined({ edit: ({ child }) => (child("PodDisruptionBudget").spec.minAvailable = 1) }),
    /gave up on Database shop\/orders: .*minAvailable/,
  ],
  "a child's kind is not watched": [
    plain({ owns: OWNS.filter(({ kind }) => kind !== "Service") }),
    /After deleting Service shop\/orders:[^]*Service shop\/orders is missing/,
  ],
  "a child's status changes are skipped": [
    plain({ owns: OWNS.map((kind) => ({ ...kind, skipStatusChanges: true })) }),
    /After a restart:[^]*status.conditions/,
  ],
  "an outside create is not idempotent": [
    defined({ bucket: async (db, buckets) => db.status?.bucket ?? buckets.create(db.metadata.uid) }),
    /atRest returned false/,
  ],
  "the finalizer goes before the cleanup": [plain({ releasesFirst: true }), /After deleting Database[^]*atRest/],
  "a failed cleanup is swallowed": [
    defined({ finalize: (db, buckets) => buckets.remove(db.metadata.uid).catch(() => {}) }),
    /server error at call \d+ \(outside remove\(\)\)[^]*atRest/,
  ],
  "an RBAC verb is missing": [
    defined({
      edit: (_, db, { client }) => client.list({ apiVersion: "v1", kind: "Pod", namespace: db.metadata.namespace }),
    }),
    /cannot list resource "pods"/,
  ],
  "the CRD prunes a status field": [defined({ edit: ({ status }) => (status.port = 5432) }), /pruned .*status.port/],
  "a third party's resource breaks its schema": [
    defined({ edit: ({ child }) => Object.assign(endpointOf(child("ServiceMonitor")), { interval: "soon" }) }),
    /spec.monitoring[^]*interval/,
  ],
  "a field of one is misspelt": [
    defined({ edit: ({ child }) => Object.assign(endpointOf(child("ServiceMonitor")), { intervall: "30s" }) }),
    /spec.monitoring[^]*pruned .*intervall/,
  ],
  "a condition's reason has a space": [
    defined({ edit: ({ status }) => (status.conditions = [{ type: "Stored", status: true, reason: "Has bucket" }]) }),
    /refused updateStatus .*reason/,
  ],
  "the result depends on the order of changes": [
    defined({
      // With both options on, the host stays that of whichever came first.
      edit({ status }, { spec, status: before }) {
        const host = [spec.backup && "backup", spec.monitoring && "monitored"].filter(Boolean).join("-");
        status.host = (spec.backup && spec.monitoring && before?.host) || host;
      },
    }),
    /spec.backup.*spec.monitoring[^]*starting there[^]*status.host/,
  ],
};
