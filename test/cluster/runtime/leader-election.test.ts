import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { eventually } from "../../support/eventually.js";
import { type Proxy, startProxy } from "../../support/proxy.js";
import { type Program, startProgram, writeKubeconfig } from "./operator.js";

const folder = mkdtempSync(join(tmpdir(), "replicas-"));
const journal = join(folder, "journal");
const replicas = new Map<string, Program & { proxy: Proxy }>();
let plane: ControlPlane;

beforeAll(async () => {
  plane = await startControlPlane();
  await plane.client.create({ apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "default", name: "work" } });
  writeFileSync(journal, "");
}, 240_000);

afterAll(async () => {
  for (const { child, proxy } of replicas.values()) {
    child.kill("SIGKILL");
    await proxy.close();
  }
  await plane?.stop();
  rmSync(folder, { recursive: true });
});

async function startReplica(identity: string): Promise<void> {
  const proxy = await startProxy(plane.server);
  const KUBECONFIG = writeKubeconfig(plane, join(folder, identity), { server: proxy.url });
  const program = startProgram(join(__dirname, "replica.ts"), { KUBECONFIG, JOURNAL: journal, IDENTITY: identity });
  replicas.set(identity, { ...program, proxy });
  await eventually(() => expect(program.output()).toContain("standing"), { timeoutMs: 240_000 });
}

const lines = (): string[] => readFileSync(journal, "utf8").split("\n").slice(0, -1);

/** Waits until a replica other than this one is in the middle of a reconcile. */
async function leaderAfter(previous?: string) {
  const identity = await eventually(() => {
    const [event, who = ""] = lines().at(-1)?.split(" ") ?? [];
    return event === "start" && who !== previous && who;
  });
  return { identity, ...replicas.get(identity)! };
}

test("of three replicas, never two reconcile at once while the leader is cut off, killed or stopped", async () => {
  await Promise.all(["a", "b", "c"].map(startReplica));

  const first = await leaderAfter();
  first.proxy.stall();
  const second = await leaderAfter(first.identity);
  first.proxy.restore();

  second.proxy.refuse();
  const third = await leaderAfter(second.identity);
  second.proxy.restore();

  third.child.kill("SIGKILL");
  await third.exited;
  appendFileSync(journal, `end ${third.identity}\n`);
  const fourth = await leaderAfter(third.identity);

  fourth.child.kill("SIGTERM");
  expect(await fourth.exited).toEqual([0, null]);
  const ref = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", namespace: "default", name: "replicas" };
  expect(await plane.client.get(ref)).not.toMatchObject({ spec: { holderIdentity: fourth.identity } });
  await leaderAfter(fourth.identity);

  const journalled = lines();
  const leaders = journalled.filter((line) => line.startsWith("start")).map((line) => line.split(" ")[1]);
  expect(leaders.length).toBeGreaterThanOrEqual(5);
  expect(journalled).toEqual(leaders.flatMap((who) => [`start ${who}`, `end ${who}`]).slice(0, -1));
}, 300_000);
