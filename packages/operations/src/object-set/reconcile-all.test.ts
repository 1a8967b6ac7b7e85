import { describe, expect, test } from "@jest/globals";
import { DeploywrightError, planAll, reconcile, reconcileAll, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { createTestClock } from "deploywright/testing";
import {
  configMap,
  definitionOf,
  inNamespace,
  namespaceNamed,
  observed,
  secret,
  service,
  workload,
} from "../../../../test/support/deploy-tools.js";

const namespace = "shop";
const web = (optional = false, image = "web:1") => {
  const envFrom = [{ secretRef: { name: "db" } }, { configMapRef: { name: "settings", optional } }];
  return workload("Deployment", "web", image, {}, { containers: [{ name: "app", image, envFrom }] });
};
const app = (password: string, image?: string) => [web(false, image), secret("db", password), configMap("settings")];
const auto = { namespace, rolloutTriggers: "auto" } as const;
const actions = ({ results }: { results: any[] }) =>
  results.map(({ ref, action, error }) => `${ref.name} ${action ?? error.reason}`);

describe("order and results", () => {
  test("namespaces and CRDs go first, then policy, config, workloads, the rest, and deletes last", async () => {
    const { client, writes } = observed(createMemoryClient());
    await reconcile(client, configMap("old"), { namespace });
    const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "web" } };
    const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" } };
    const objects = [configMap("old"), widget, web(), service("web"), account, namespaceNamed(namespace)];
    const progress: string[] = [];
    const { ok, results } = await reconcileAll(client, objects, {
      namespace,
      optionsFor: ({ name }) => ({ enabled: name !== "old" }),
      onProgress: ({ ref }, { done, total }) => progress.push(`${done}/${total} ${ref.kind}`),
    });
    const kinds = ["Namespace", "ServiceAccount", "Service", "Deployment", "Widget", "ConfigMap"];
    expect(ok).toBe(true);
    expect(writes.slice(1).map((write) => write.split(/[ /]/)[1])).toEqual(kinds);
    expect(progress).toEqual(kinds.map((kind, at) => `${at + 1}/6 ${kind}`));
    expect(results.map(({ index }) => index)).toEqual([5, 4, 3, 2, 1, 0]);
  });

  test("no more than `concurrency` objects are under way", async () => {
    let [running, most] = [0, 0];
    const { client } = observed(createMemoryClient(), async () => {
      most = Math.max(most, ++running);
      await new Promise(setImmediate);
      running--;
    });
    const objects = Array.from({ length: 10 }, (_, at) => configMap(`c${at}`));
    await reconcileAll(client, objects, { namespace, concurrency: 3 });
    expect(most).toBe(3);
  });

  test("one failure hides no other result, and the set's error sums them up", async () => {
    const { client } = observed(createMemoryClient(), (_, subject) => {
      if (subject === "ConfigMap/cut") throw new Error("socket hang up");
    });
    const objects = [
      configMap("bad", { key: 1 }),
      configMap("cut"),
      configMap("twin"),
      configMap("twin"),
      configMap("good"),
      null,
    ];
    const outcome = await reconcileAll(client, objects, { namespace });
    expect(actions(outcome)).toEqual([
      "bad Invalid",
      "cut undefined",
      "twin Invalid",
      "twin Invalid",
      "good create",
      " Invalid",
    ]);
    expect(outcome).toMatchObject({ ok: false, error: { retryable: true } });
    expect(outcome.error?.message).toMatch(/^5 of 6 objects failed: .*ConfigMap shop\/cut: socket hang up/);
  });

  test("an abort rejects, and starts nothing more", async () => {
    const { client, writes } = observed(createMemoryClient());
    const stop = new AbortController();
    const options = { namespace, concurrency: 1, signal: stop.signal, onProgress: () => stop.abort("enough") };
    await expect(reconcileAll(client, [configMap("a"), configMap("b")], options)).rejects.toBe("enough");
    expect(writes).toHaveLength(1);
  });

  test.each<[object, string]>([
    [{ concurrency: 0 }, "concurrency"],
    [{ prune: true }, "Pass set, owner, or both"],
    [{ prune: "false", set: "a" }, "prune"],
    [{ dryRun: "false" }, "dryRun"],
    [{ set: "A,b" }, "set"],
    [{ set: "a", namespace: undefined }, "namespace option"],
    [{ prune: true, owner: inNamespace(namespace, configMap("owner")) }, "metadata.uid"],
  ])("the options %j are refused before any write", async (options, text) => {
    const { client, writes } = observed(createMemoryClient());
    await expect(reconcileAll(client, [configMap("a")], { namespace, ...options })).rejects.toThrow(text);
    expect(writes).toEqual([]);
  });

  test("an object waits, for a bounded time, until its CRD in the set is served", async () => {
    const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" } };
    const servedAfter = async (delayMs: number) => {
      const clock = createTestClock(0);
      const { client } = observed(createMemoryClient(), (_, subject) => {
        if (subject === "Widget/w" && clock.now() < delayMs) throw new DeploywrightError("UnknownKind", "not yet");
      });
      const pass = reconcileAll(client, [widget, definitionOf("Widget")], { namespace, clock });
      await clock.advance(31_000);
      return actions(await pass)[1];
    };
    expect([await servedAfter(500), await servedAfter(Infinity)]).toEqual(["w create", "w UnknownKind"]);
  });
});

describe("a trigger whose source is in the set", () => {
  test("rolls once and then rests, even behind a cache that has seen nothing", async () => {
    const { client, writes } = observed(createMemoryClient());
    const stale = {
      ...client,
      get: (ref: any, options: any) => (options?.triggerSource ? Promise.resolve(undefined) : client.get(ref)),
    };
    for (const objects of [app("one"), app("one"), app("two", "web:2"), app("two", "web:2")]) {
      expect((await reconcileAll(stale, objects, auto)).error).toBeUndefined();
    }
    expect(writes.filter((write) => write.includes("Deployment"))).toEqual([
      "create Deployment/web",
      "update Deployment/web",
    ]);
    expect(await reconcile(client, web(false, "web:2"), auto)).toMatchObject({ action: "none" });
  });

  test("shows its rollout in a dry run and in planAll, whose bodies are those that a real pass stores", async () => {
    const { client, writes } = observed(createMemoryClient());
    const live = (await reconcileAll(client, app("one"), auto)).results.map((result: any) => result.object);
    const dry = await reconcileAll(client, app("two"), { ...auto, dryRun: true });
    const planned = unwrap(planAll(app("two"), live, auto));
    expect(writes).toHaveLength(3);
    const real = await reconcileAll(client, app("two"), auto);
    const reports = ({ results }: { results: any[] }) =>
      results.map(({ action, changes, rollout }: any) => ({ action, changes, rollout }));
    expect(actions(real)).toEqual(["db update", "settings none", "web update"]);
    expect([reports(dry), reports(planned)]).toEqual([reports(real), reports(real)]);
    expect(JSON.stringify(reports(real))).not.toMatch(/two|dHdv/);
  });

  test("is planned against a Secret yet to be made, with a warning", () => {
    const { results } = unwrap(planAll(app("one"), [], auto));
    expect(results[2]).toMatchObject({ action: "create", warnings: [expect.stringContaining("no uid yet")] });
  });

  test("holds its workload back if it fails", async () => {
    const client = createMemoryClient();
    await reconcileAll(client, app("one"), auto);
    const objects = [web(false, "web:2"), { ...secret("db", "two"), type: "other" }, configMap("settings")];
    expect(actions(await reconcileAll(client, objects, auto))).toEqual([
      "db Immutable",
      "settings none",
      "web MissingSource",
    ]);
  });

  test("counts as missing in the pass that prunes it", async () => {
    const client = createMemoryClient();
    const options = { ...auto, set: "app", prune: true };
    await reconcileAll(client, app("one"), options);
    const needed = await reconcileAll(client, app("one").slice(0, 2), options);
    expect([needed.error?.message, needed.pruned]).toEqual([expect.stringContaining("has left the set"), []]);

    const without = [web(true), secret("db", "one")];
    expect((await reconcileAll(client, without, options)).pruned).toHaveLength(1);
    expect(actions(await reconcileAll(client, without, options))).toEqual(["db none", "web none"]);
  });
});

test("a set-wide list of triggers is not a fault in objects without pods", () => {
  const rolloutTriggers = [{ name: "settings", configMapName: "settings" }];
  const { results } = unwrap(planAll([configMap("settings"), web()], [], { namespace, rolloutTriggers }));
  expect(results).toMatchObject([{ warnings: [] }, { action: "create" }]);
});

test("set-wide triggers pass over a Job, which a change of its source would otherwise fail for good", async () => {
  const client = createMemoryClient();
  const spec = { template: { spec: { ...web().spec.template.spec, restartPolicy: "Never" } } };
  const job = { apiVersion: "batch/v1", kind: "Job", metadata: { name: "migrate" }, spec };
  await reconcileAll(client, [...app("one"), job], auto);
  expect(actions(await reconcileAll(client, [...app("two"), job], auto)).slice(2)).toEqual([
    "web update",
    "migrate none",
  ]);
});
