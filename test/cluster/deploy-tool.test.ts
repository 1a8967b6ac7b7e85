import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { run } from "../support/cluster.js";
import { command } from "../support/command.js";
import { configMap, markPodsReady, service, workload } from "../support/deploy-tools.js";
import { eventually } from "../support/eventually.js";

const root = join(__dirname, "../..");
let plane: ControlPlane;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: true });
}, 240_000);
afterAll(() => plane?.stop());

/** Runs a command line with objects on standard input, while playing the kubelet. */
function tool(line: string, objects: object[] = []) {
  let ended: { code: number; output: string } | undefined;
  void command(line, objects, { client: plane.client }).then(({ code, stdout, stderr }) => {
    ended = { code, output: stdout + stderr };
  });
  return eventually(
    async () => {
      await markPodsReady(plane.client, "default");
      return ended ?? false;
    },
    { intervalMs: 250 },
  );
}

const exits = (code: number, output: RegExp) => ({ code, output: expect.stringMatching(output) });
const web = (image: string) => workload("Deployment", "web", image);

test("the demo reaches a cluster only through --kubeconfig", async () => {
  const env = { HOME: dirname(plane.kubeconfig), KUBECONFIG: plane.kubeconfig };
  const args = ["--import", "tsx", "examples/deploy-tool/main.ts", "apply", "-"];
  const demo = (...flags: string[]) =>
    run(process.execPath, [...args, ...flags], { cwd: root, env, input: JSON.stringify(configMap("demo")) });
  await expect(demo()).rejects.toThrow(/say which cluster with --kubeconfig/);
  expect(await demo("--kubeconfig", plane.kubeconfig)).toBe("ConfigMap default/demo: create\ncreate: 1\n");
});

test("the command diffs, applies, waits, describes and undoes, with kubectl diff's exit codes", async () => {
  const first = [web("web:1"), service("web")];
  expect(await tool("- --set app", first)).toEqual(
    exits(1, /^Service default\/web: create[^]*Deployment default\/web: create/),
  );
  expect(await tool("apply - --set app --wait", first)).toEqual(exits(0, /web: create[^]*is ready/));
  expect(await tool("diff - --set app --prune", first)).toEqual(exits(0, /^no changes\n/));
  expect(await tool("apply -", [configMap("bad", { key: 1 }), configMap("good")])).toEqual(
    exits(2, /failed: 1, skipped: 1[^]*error: ConfigMap default\/bad/),
  );

  expect(await tool("apply - --set app --prune --wait --timeout 1", [web("bad:2")])).toEqual(
    exits(2, /- image: web:1\n\+ image: bad:2[^]*Gave up waiting[^]*Nothing was pruned/),
  );
  await eventually(async () => expect(await tool("describe web")).toEqual(exits(0, /1 pending, 1 running/)));
  expect(await tool("undo deployment/web --wait")).toEqual(exits(0, /revision 1[^]*successfully rolled out/));
  expect(await tool("history web")).toEqual({ code: 0, output: "revision 2: bad:2\nrevision 3: web:1\n" });
  expect(await tool("status gone")).toEqual(exits(2, /Deployment default\/gone does not exist/));
}, 400_000);
