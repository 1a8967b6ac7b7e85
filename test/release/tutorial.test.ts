// Follows docs/operator-tutorial.md from an empty folder: each `ts file=` block is added to its file, and each `sh` block is run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { simulateWorkloads, startControlPlane } from "deploywright/testing";
import { findProgram, freePorts } from "../../packages/testing/src/control-plane/programs.js";
import { cloneHead, createScratch, ROOT } from "../support/built-package.js";
import { run } from "../support/cluster.js";

const page = readFileSync(join(ROOT, "docs/operator-tutorial.md"), "utf8");
const steps = Array.from(page.matchAll(/^```(?:sh|ts file=(.+))\n([^]*?)^```$/gm), ([, file, text]) => ({
  file,
  text: text!,
}));
const jestSetup = /## With jest[^]*?```sh\n([^]*?)```/.exec(readFileSync(join(ROOT, "docs/testing.md"), "utf8"))![1]!;
const scratch = createScratch();
afterAll(() => scratch.remove());

/** Runs a script in a process group of its own, so that what it leaves in the background can be ended. */
async function shell(script: string, cwd: string, env: Record<string, string>): Promise<string> {
  const child = spawn("bash", ["-e", "-o", "pipefail", "-c", script], {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk: Buffer) => (output += chunk.toString()));
  const closed = once(child, "close");
  const [code] = await once(child, "exit");
  if (code !== 0) await run("bash", ["-c", `kill -KILL -- -${child.pid} || true`]);
  await closed;
  if (code !== 0) throw new Error(`${script}\nended with ${code}:\n${output}`);
  return output;
}

async function withFreePorts(script: string): Promise<string> {
  const ports = await freePorts(3);
  return script.replace(/\b(9443|9000|8081)\b/g, (port) => String(ports[["9443", "9000", "8081"].indexOf(port)]));
}

test.each(["buckets.ts", "operator.ts", "main.ts"])("its %s is the example's", (name) => {
  const blocks = steps.filter(({ file }) => file === name).map(({ text }) => text);
  expect(blocks.join("\n")).toBe(readFileSync(join(ROOT, "examples/operator", name), "utf8"));
});

test("every step works, the bundle is small, and the test also runs under jest", async () => {
  await run("npm", ["pack", "--pack-destination", scratch.folder], { cwd: await cloneHead(scratch) });
  const tarball = join(
    scratch.folder,
    readdirSync(scratch.folder).find((name) => name.endsWith(".tgz"))!,
  );
  const cwd = scratch.project("databases");
  const plane = await startControlPlane({ controllers: ["statefulset", "disruption", "garbagecollector"] });
  const stop = new AbortController();
  const kubelet = simulateWorkloads(plane.client, { controllers: false }).run(stop.signal);
  const PATH = `${dirname(findProgram("kubectl"))}:${process.env.PATH}`;
  const env = {
    PATH,
    DEPLOYWRIGHT: tarball,
    KUBECONFIG: plane.kubeconfig,
    KUBECACHEDIR: join(cwd, "cache"),
    NODE_PATH: "",
  };
  let output = "";
  try {
    for (const { file, text } of steps) {
      if (file) appendFileSync(join(cwd, file), text);
      else output += await shell(await withFreePorts(text), cwd, env);
    }
  } finally {
    stop.abort();
    await kubelet;
    await plane.stop();
  }
  expect(output).toMatch(/pass 1\n[^]*\norders +True +1 [^]*"orders" deleted/);
  expect(existsSync(join(cwd, "node_modules/@kubernetes"))).toBe(false);
  expect(statSync(join(cwd, "dist/operator.cjs")).size).toBeLessThan(1_500_000);

  // After the build, so that jest has the bundle to mistake for the source.
  const underJest = readFileSync(join(cwd, "operator.test.ts"), "utf8").replace("node:test", "@jest/globals");
  writeFileSync(join(cwd, "operator.test.ts"), underJest);
  expect(await shell(`${jestSetup}npx jest`, cwd, env)).toMatch(/1 passed/);
}, 900_000);
