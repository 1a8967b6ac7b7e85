import { reconcile, waitForRollout } from "deploywright";
import {
  buildConfigMap,
  buildDeployment,
  buildSecret,
  buildService,
  checkConvergence,
  type ConvergenceScenario,
  formatConvergence,
  type TestClient,
} from "deploywright/testing";

const ref = (kind: string, name: string, apiVersion = "v1") => ({ apiVersion, kind, namespace: "default", name });
const exists = async (client: TestClient, name: string) =>
  Boolean(await client.get(ref("ConfigMap", name), { fresh: true }));
const ensure = async (client: TestClient, name: string, data = {}) =>
  (await exists(client, name)) || client.create(buildConfigMap(name, data));
const report = async (scenario: ConvergenceScenario) => formatConvergence(await checkConvergence(scenario));

async function allOrNothing(client: TestClient): Promise<void> {
  if (await exists(client, "a")) return;
  await client.create(buildConfigMap("a"));
  await client.create(buildConfigMap("b"));
}

test("tries each fault at each call where it can happen", async () => {
  const pass = (client: TestClient) => reconcile(client, buildConfigMap("a"));
  // The calls are get, create, get. Only the last read has anything to miss.
  const runs = { crashBefore: 3, crashAfter: 3, lostReply: 3, conflict: 1, staleRead: 1, serverError: 3 };
  for (const [fault, count] of Object.entries(runs)) {
    expect([fault, (await checkConvergence({ reconcile: pass, faults: [fault as never] })).runs]).toEqual([
      fault,
      1 + count,
    ]);
  }
  expect(await checkConvergence({ reconcile: pass })).toEqual({ runs: 12, failures: [], skipped: 0 });
});

test("tells what went wrong, how, and how to see it again", async () => {
  expect(await report({ reconcile: allOrNothing, faults: ["crashAfter", "lostReply"] })).toBe(
    `2 of 10 runs failed.

With a crash after call 2 (create ConfigMap default/a):
The end state differs from that of a run without faults:
  ConfigMap default/b is missing

pass 1
    1  get ConfigMap default/a
    2  create ConfigMap default/a  <-- crashAfter
pass 2
    3  get ConfigMap default/a

To run only this one, add replay: [{"call":2,"fault":"crashAfter"}]

Also:
  With a lost reply to call 2 (create ConfigMap default/a): diverged`,
  );
});

test("gives the same result every time, concurrent calls and generated names included", async () => {
  const scenario: ConvergenceScenario = {
    async reconcile(client) {
      if (await exists(client, "done")) return;
      const workers = await Promise.all(
        [1, 2].map(() =>
          client.create({
            apiVersion: "v1",
            kind: "ConfigMap",
            metadata: { namespace: "default", generateName: "w-" },
          }),
        ),
      );
      await client.create(
        buildConfigMap("done", { workers: workers.map(({ metadata }: any) => metadata.name).join() }),
      );
    },
  };
  const result = await checkConvergence(scenario);
  expect(result.failures.length).toBeGreaterThan(0);
  expect(await checkConvergence(scenario)).toEqual(result);
});

test("a crash runs no catch or finally block, and the next pass has a new client", async () => {
  const [clients, log] = [new Set<TestClient>(), [] as string[]];
  await checkConvergence({
    replay: [{ call: 1, fault: "crashAfter" }],
    beforeRun: () => [clients.clear(), log.splice(0)],
    afterCrash: () => log.push("restart"),
    async reconcile(client) {
      clients.add(client);
      try {
        await exists(client, "a");
      } finally {
        log.push("finally");
      }
    },
  });
  expect([log, clients.size]).toEqual([["restart", "finally"], 2]);
});

describe("the end state", () => {
  test("sets aside what the server assigns, wherever it is copied to", async () => {
    expect(
      await report({
        async reconcile(client) {
          if (await exists(client, "copy")) return;
          if (await client.get(ref("Service", "web"), { fresh: true })) await client.delete(ref("Service", "web"));
          const { metadata, spec }: any = await client.create(buildService("web", { spec: { type: "NodePort" } }));
          await client.create(
            buildConfigMap("copy", { url: `http://${spec.clusterIP}/${metadata.uid}`, at: new Date().toISOString() }),
          );
        },
      }),
    ).toMatch(/^No failure/);
  });

  test("tells a reference to a deleted object from one to its successor", async () => {
    const { failures } = await checkConvergence({
      async reconcile(client) {
        if (await exists(client, "done")) return;
        if (await exists(client, "a")) await client.delete(ref("ConfigMap", "a"));
        await ensure(client, "link", { to: (await client.create(buildConfigMap("a"))).metadata.uid });
        await ensure(client, "done");
      },
    });
    expect(failures[0]!.message).toContain(
      'data.to is "<uid of a deleted object>", not "<uid of ConfigMap default/a>"',
    );
  });

  test("must be repeatable, or ignored where it is not, and never shows a Secret's values", async () => {
    const made: string[] = [];
    const scenario: ConvergenceScenario = {
      async reconcile(client) {
        const secret = buildSecret("keys", { password: crypto.randomUUID() });
        made.push(secret.data.password!);
        if (!(await client.get(ref("Secret", "keys")))) await client.create(secret);
      },
    };
    const result = await checkConvergence(scenario);
    expect(result.failures).toMatchObject([
      {
        kind: "nondeterministic",
        faults: [],
        message: expect.stringContaining("Secret default/keys: data.password differs"),
      },
    ]);
    for (const password of made) expect(JSON.stringify(result)).not.toContain(password);
    for (const rule of [
      "data.password",
      "data[*]",
      { kind: "Secret" },
      { kind: "Secret", name: "keys", path: "data" },
    ]) {
      expect(await report({ ...scenario, ignore: [rule] })).toMatch(/^No failure/);
    }
    expect(await report({ ...scenario, ignore: [{ kind: "Secret", name: "other" }] })).toMatch(/failed/);
  });
});

describe("without any fault", () => {
  test.each<[string, ConvergenceScenario, RegExp]>([
    [
      "a write on every pass",
      { maxPasses: 5, reconcile: (client) => reconcile(client, buildConfigMap("a", { id: crypto.randomUUID() })) },
      /5 passes in a row changed something. The last writes:[^]*data.id: /,
    ],
    ["an error on every pass", { reconcile: () => Promise.reject(new Error("boom")) }, /every pass throws: boom/],
    [
      "a pass that hangs",
      { timeoutMs: 20, reconcile: () => new Promise(() => {}) },
      /has waited for 20 ms of real time/,
    ],
    [
      "a pass that loops",
      {
        maxWrites: 1,
        async reconcile(client) {
          while (!(await exists(client, "a")));
        },
      },
      /more than 200 calls. The last calls:\n {2}get ConfigMap default\/a/,
    ],
  ])("%s never rests", async (_, scenario, message) => {
    expect(await checkConvergence(scenario)).toMatchObject({
      runs: 1,
      failures: [{ kind: "neverRests", faults: [], message: expect.stringMatching(message) }],
    });
  });

  test("a write that changes nothing is rest", async () => {
    expect(
      await report({ objects: [buildConfigMap("a")], reconcile: (client) => client.update(buildConfigMap("a")) }),
    ).toMatch(/^No failure/);
  });

  test("the invariant sees the state between two writes", async () => {
    const { failures } = await checkConvergence({
      reconcile: allOrNothing,
      invariant: async (cluster) => expect(await cluster.objects()).toHaveLength(2),
    });
    expect(failures).toMatchObject([
      { kind: "invariant", faults: [], calls: { length: 2 }, message: expect.stringContaining("Received length: 1\n") },
    ]);
  });
});

describe("pairs", () => {
  // It undoes a half-done pair of writes, unless the undoing fails too.
  const scenario: ConvergenceScenario = {
    faults: ["serverError"],
    async reconcile(client) {
      if (await exists(client, "a")) return;
      await client.create(buildConfigMap("a"));
      await client.create(buildConfigMap("b")).catch(() => client.delete(ref("ConfigMap", "a")));
    },
  };

  test("find what no single fault does", async () => {
    expect((await checkConvergence(scenario)).failures).toEqual([]);
    const { failures, skipped } = await checkConvergence({ ...scenario, pairs: true });
    expect([failures.map(({ faults }) => faults.map(({ call }) => call)), skipped]).toEqual([[[3, 4]], 0]);
    expect((await checkConvergence({ ...scenario, replay: failures[0]!.faults })).failures).toEqual(failures);
  });

  test("keep to their budget, and say how many were left out", async () => {
    const harmless = { reconcile: (client: TestClient) => ensure(client, "a"), faults: scenario.faults };
    const [singles, all, some] = await Promise.all(
      [{}, { pairs: true }, { pairs: true, maxPairs: 2 }].map((options) =>
        checkConvergence({ ...harmless, ...options }),
      ),
    );
    expect([some!.runs, some!.runs + some!.skipped]).toEqual([singles!.runs + 2, all!.runs]);
  });
});

describe("time", () => {
  test("follows requeueAfterMs up to the horizon", async () => {
    const writesWithin = async (horizonMs: number) => {
      let [start, written] = [0, false];
      await checkConvergence({
        horizonMs,
        faults: [],
        async reconcile(client) {
          start ||= client.clock.now();
          written ||= client.clock.now() - start >= 30_000;
          return { requeueAfterMs: 10_000 };
        },
      });
      return written;
    };
    expect([await writesWithin(29_000), await writesWithin(30_000)]).toEqual([false, true]);
  });

  test("moves, within the horizon, for a pass that throws until its time has come", async () => {
    const impatient = ({ clock }: TestClient): void => {
      if (new Date(clock.now()).getUTCSeconds() < 30) throw new Error("too early");
    };
    expect(await report({ reconcile: impatient })).toContain("every pass throws: too early");
    expect(await report({ reconcile: impatient, horizonMs: 40_000 })).toMatch(/^No failure/);
  });

  test("moves for a pass that waits for a rollout", async () => {
    expect(
      await report({
        faults: ["crashAfter"],
        async reconcile(client) {
          await reconcile(client, buildDeployment("web", { spec: { minReadySeconds: 20 } }));
          await waitForRollout(client, ref("Deployment", "web", "apps/v1"));
        },
      }),
    ).toMatch(/^No failure/);
  });
});

test.each<[string, object]>([
  ["reconcile", { reconcile: undefined }],
  ["objects", { objects: {} }],
  ["faults", { faults: ["meteor"] }],
  ["ignore", { ignore: [{}] }],
  ["steps", { steps: [1] }],
  ["maxPairs", { maxPairs: -1 }],
  ["horizonMs", { horizonMs: Infinity }],
  ["replay", { replay: [{ call: "1" }] }],
  ["replay", { replay: [{ call: 99, fault: "crashAfter" }] }],
])("refuses a bad %s", async (field, options) => {
  await expect(checkConvergence({ reconcile: allOrNothing, ...options })).rejects.toMatchObject({
    reason: "BadRequest",
    field,
  });
});

test("ends on abort", async () => {
  const stop = new AbortController();
  await expect(
    checkConvergence({ reconcile: allOrNothing, afterCrash: () => stop.abort("enough"), signal: stop.signal }),
  ).rejects.toBe("enough");
});
