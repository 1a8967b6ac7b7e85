import { type KubeObject, type Ref, reconcile } from "deploywright";
import {
  buildConfigMap,
  buildDeployment,
  buildObject,
  buildPod,
  buildSecret,
  checkConvergence,
  type ConvergenceFailure,
  type ConvergenceScenario,
  type Fault,
  formatConvergence,
  type TestClient,
} from "deploywright/testing";

const ref = (kind: string, name: string, apiVersion = "v1"): Ref => ({ apiVersion, kind, namespace: "default", name });
const APP = ref("App", "shop", "example.com/v1");
const PODS = { apiVersion: "v1", kind: "Pod", namespace: "default" };
const app = (spec: object = {}, options = {}) => buildObject(APP.apiVersion, APP.kind, APP.name, { spec }, options);
const read = (client: Pick<TestClient, "get">, target: Ref, fresh = false): Promise<any> =>
  client.get(target, { fresh });
const ensure = async (client: TestClient, object: KubeObject): Promise<any> =>
  (await read(client, ref(object.kind, object.metadata.name, object.apiVersion))) ?? client.create(object);
const withFinalizers = (object: any, finalizers: string[]) => ({
  ...object,
  metadata: { ...object.metadata, finalizers },
});

const onDeletion = (finalize: (client: TestClient, live: KubeObject) => Promise<void>): ConvergenceScenario => ({
  objects: [app({}, { finalizers: ["example.com/dns"] }), buildConfigMap("dns-record")],
  steps: [(client) => client.delete(APP)],
  async reconcile(client) {
    const live = await read(client, APP);
    if (live?.metadata.deletionTimestamp) await finalize(client, live);
  },
});

type Bug = {
  name: string;
  /** A fault that exposes it, and how the run then fails. */
  caughtBy: [Fault, ConvergenceFailure["kind"]];
  says: RegExp;
  scenario(isFixed: boolean): ConvergenceScenario;
};

const BUGS: Bug[] = [
  {
    name: "the first child stands for all of them",
    caughtBy: ["crashAfter", "diverged"],
    says: /Secret default\/keys is missing/,
    scenario: (isFixed) => ({
      async reconcile(client) {
        if (!isFixed && (await client.get(ref("ConfigMap", "settings")))) return;
        await ensure(client, buildConfigMap("settings"));
        await ensure(client, buildSecret("keys"));
      },
    }),
  },
  {
    name: "the status says done before the work is",
    caughtBy: ["crashBefore", "diverged"],
    says: /Deployment default\/shop is missing/,
    scenario: (isFixed) => ({
      objects: [app()],
      async reconcile(client) {
        const live = await read(client, APP);
        if (live.status?.observedGeneration === live.metadata.generation) return;
        const report = () => client.updateStatus({ ...live, status: { observedGeneration: live.metadata.generation } });
        if (!isFixed) await report();
        await reconcile(client, buildDeployment("shop"));
        if (isFixed) await report();
      },
    }),
  },
  {
    name: "a generated name is known only from the reply",
    caughtBy: ["lostReply", "diverged"],
    says: /ConfigMap default\/backup-\*: there are 2, not 1/,
    scenario: (isFixed) => ({
      objects: [app()],
      async reconcile(client) {
        const live = await read(client, APP);
        if (live.status?.backup) return;
        const backup = isFixed
          ? await ensure(client, buildConfigMap(`backup-${live.metadata.uid}`))
          : await client.create({
              apiVersion: "v1",
              kind: "ConfigMap",
              metadata: { generateName: "backup-", namespace: "default" },
            });
        await client.updateStatus({ ...live, status: { backup: backup.metadata.name } });
      },
    }),
  },
  {
    name: "a cached list is trusted to be complete",
    caughtBy: ["staleRead", "invariant"],
    says: /invariant returned false/,
    scenario: (isFixed) => ({
      invariant: async (cluster) => (await cluster.list(PODS)).items.length <= 1,
      async reconcile(client) {
        if ((await client.list(PODS)).items.length > 0) return;
        const metadata = { namespace: "default", ...(isFixed ? { name: "primary" } : { generateName: "primary-" }) };
        await client.create({ ...buildPod("primary"), metadata });
      },
    }),
  },
  {
    name: "the finalizer goes before the cleanup",
    caughtBy: ["crashAfter", "diverged"],
    says: /ConfigMap default\/dns-record should not exist/,
    scenario: (isFixed) =>
      onDeletion(async (client, live) => {
        if (!isFixed) await client.update(withFinalizers(live, []));
        if (await client.get(ref("ConfigMap", "dns-record"))) await client.delete(ref("ConfigMap", "dns-record"));
        if (isFixed) await client.update(withFinalizers(live, []));
      }),
  },
  {
    name: "a cleanup fails when it is repeated",
    caughtBy: ["crashAfter", "neverRests"],
    says: /every pass throws: ConfigMap default\/dns-record: not found/,
    scenario: (isFixed) =>
      onDeletion(async (client, live) => {
        await client.delete(ref("ConfigMap", "dns-record")).catch((error) => {
          if (!isFixed || error.reason !== "NotFound") throw error;
        });
        await client.update(withFinalizers(live, []));
      }),
  },
  {
    name: "a conflict is taken for success",
    caughtBy: ["conflict", "diverged"],
    says: /ConfigMap default\/schema: data.version is "1", not "2"/,
    scenario: (isFixed) => ({
      objects: [app(), buildConfigMap("schema", { version: "1" })],
      async reconcile(client) {
        const live = await read(client, APP);
        if (live.status?.migrated) return;
        await client
          .update({ ...(await read(client, ref("ConfigMap", "schema"))), data: { version: "2" } })
          .catch((error) => {
            if (isFixed || error.reason !== "Conflict") throw error;
          });
        await client.updateStatus({ ...live, status: { migrated: true } });
      },
    }),
  },
  {
    name: "an increment is not idempotent",
    caughtBy: ["lostReply", "diverged"],
    says: /data.seats is "2", not "1"/,
    scenario: (isFixed) => ({
      objects: [app(), buildConfigMap("licence", { seats: "0" })],
      async reconcile(client) {
        const live = await read(client, APP);
        if (live.status?.licensed) return;
        const licence = await read(client, ref("ConfigMap", "licence"));
        if (!isFixed || !licence.data.shop) {
          await client.update({ ...licence, data: { seats: String(Number(licence.data.seats) + 1), shop: "counted" } });
        }
        await client.updateStatus({ ...live, status: { licensed: true } });
      },
    }),
  },
  {
    name: "the only copy is in memory between a delete and a create",
    caughtBy: ["crashBefore", "invariant"],
    says: /The invariant is broken: the ledger is lost/,
    scenario: (isFixed) => {
      let moving = false;
      return {
        objects: [buildConfigMap("old", { ledger: "42" })],
        beforeRun: () => (moving = false),
        afterCrash: () => (moving = false),
        async invariant(cluster) {
          if (!moving && (await cluster.objects()).length === 0) throw new Error("the ledger is lost");
        },
        async reconcile(client) {
          const old = await read(client, ref("ConfigMap", "old"));
          if (!old) return;
          moving = true;
          if (!isFixed) await client.delete(ref("ConfigMap", "old"));
          await ensure(client, buildConfigMap("new", old.data));
          if (isFixed) await client.delete(ref("ConfigMap", "old"));
        },
      };
    },
  },
  {
    name: "a lock is released only by a finally block",
    caughtBy: ["crashAfter", "diverged"],
    says: /ConfigMap default\/lock should not exist/,
    scenario: (isFixed) => ({
      async reconcile(client) {
        const isLocked = await client.get(ref("ConfigMap", "lock"));
        if (isLocked ? !isFixed : await client.get(ref("Secret", "keys"))) return;
        try {
          if (!isLocked) await client.create(buildConfigMap("lock", { holder: "me" }));
          await ensure(client, buildSecret("keys"));
        } finally {
          await client.delete(ref("ConfigMap", "lock"));
        }
      },
    }),
  },
  {
    name: "a password is made anew for the second of two objects",
    caughtBy: ["crashAfter", "invariant"],
    says: /invariant returned false/,
    scenario: (isFixed) => ({
      ignore: [{ kind: "Secret", path: "data.password" }],
      async invariant(cluster) {
        const [server, app] = await Promise.all(["server", "app"].map((name) => read(cluster, ref("Secret", name))));
        return !app || app.data.password === server.data.password;
      },
      async reconcile(client) {
        const password = crypto.randomUUID();
        const server = await ensure(client, buildSecret("server", { password }));
        await ensure(client, { ...buildSecret("app", { password }), ...(isFixed && { data: server.data }) });
      },
    }),
  },
  {
    name: "an absence in the cache is acted on for good",
    caughtBy: ["staleRead", "diverged"],
    says: /App default\/shop: status.phase is "Lost", not "Provisioned"/,
    scenario: (isFixed) => ({
      objects: [app()],
      async reconcile(client) {
        const live = await read(client, APP);
        if (!live.status) {
          await ensure(client, buildConfigMap("volume"));
          await client.updateStatus({ ...live, status: { phase: "Provisioned" } });
        } else if (!(await read(client, ref("ConfigMap", "volume"), isFixed))) {
          await client.updateStatus({ ...live, status: { phase: "Lost" } });
        }
      },
    }),
  },
];

describe.each(BUGS)("$name", ({ scenario, caughtBy: [fault, kind], says }) => {
  test("passes without faults", async () => {
    expect(await checkConvergence({ ...scenario(false), faults: [] })).toEqual({ runs: 1, failures: [], skipped: 0 });
  });

  test(`is caught by ${fault}, and again when that run is replayed`, async () => {
    const { failures } = await checkConvergence(scenario(false));
    const failure = failures.find(
      (found) => found.faults[0]?.fault === fault && found.kind === kind && says.test(found.message),
    );
    expect(failure ?? failures.map(({ message }) => message)).toMatchObject({
      trace: expect.stringContaining(`<-- ${fault}`),
    });
    const replayed = await checkConvergence({ ...scenario(false), replay: failure!.faults });
    expect(replayed.failures).toEqual([failure]);
  });

  test("has a correct twin that passes", async () => {
    expect(formatConvergence(await checkConvergence(scenario(true)))).toMatch(/^No failure in \d\d+ runs/);
  });
});
