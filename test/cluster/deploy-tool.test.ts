import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { configMap, markPodsReady, service, workload } from "../support/deploy-tools.js";
import { eventually } from "../support/eventually.js";

const root = join(__dirname, "../..");
let plane: ControlPlane;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: true });
}, 240_000);
afterAll(() => plane?.stop());

/** Runs the example in a process of its own, with objects on standard input, while playing the kubelet. */
async function tool(line: string, objects: object[] = [], flags = ["--kubeconfig", plane.kubeconfig]) {
  let ended: { code: unknown; output: string } | undefined;
  const args = ["--import", "tsx", "examples/deploy-tool/main.ts", ...line.split(" "), ...flags];
  const env = { ...process.env, HOME: dirname(plane.kubeconfig), KUBECONFIG: plane.kubeconfig };
  const child = execFile(process.execPath, args, { cwd: root, env }, (error, stdout, stderr) => {
    ended = { code: error?.code ?? 0, output: stdout + stderr };
  });
  child.stdin?.on("error", () => {}).end(objects.map((object) => JSON.stringify(object)).join("\n---\n"));
  return eventually(
    async () => {
      await markPodsReady(plane.client, "default");
      return ended ?? false;
    },
    { intervalMs: 250 },
  ).finally(() => child.kill());
}

const exits = (code: number, output: RegExp) => ({ code, output: expect.stringMatching(output) });
const web = (image: string) => workload("Deployment", "web", image);

test("the demo diffs, applies, waits, describes and undoes, with kubectl diff's exit codes", async () => {
  const first = [web("web:1"), service("web")];
  expect(await tool("apply -", first, [])).toEqual(exits(2, /--kubeconfig/));
  expect(await tool("- --set app", first)).toEqual(
    exits(1, /^Service default\/web: create[^]*Deployment default\/web: create/),
  );
  expect(await tool("apply - --set app --wait", first)).toEqual(
    exits(0, /web: create[^]*Applying to https:..127.0.0.1[^]*is ready/),
  );
  expect(await tool("diff - --set app --prune", first)).toEqual(exits(0, /^no changes\n/));
  expect(await tool("apply -", [configMap("bad", { key: 1 }), configMap("good")])).toEqual(
    exits(2, /failed: 1, skipped: 1[^]*error: ConfigMap default\/bad/),
  );

  expect(await tool("apply - --set app --prune --wait --timeout 1", [web("bad:2")])).toEqual(
    exits(2, /- image: web:1\n\+ image: bad:2[^]*Gave up waiting[^]*Nothing was pruned/),
  );
  expect(await tool("describe web")).toEqual(exits(0, /1 pending, 1 running/));
  expect(await tool("undo deployment/web --wait")).toEqual(exits(0, /revision 1[^]*successfully rolled out/));
  expect(await tool("history web")).toEqual({ code: 0, output: "revision 2: bad:2\nrevision 3: web:1\n" });
  expect(await tool("status gone")).toEqual(exits(2, /Deployment default\/gone does not exist/));
}, 400_000);
