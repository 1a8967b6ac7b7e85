import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "../../../../test/support/eventually.js";
import { startControlPlane } from "./control-plane.js";

let binDir: string;
beforeEach(() => void (binDir = mkdtempSync(join(tmpdir(), "programs-"))));
afterEach(() => rmSync(binDir, { recursive: true }));

/** Stands in for a program. By default it notes its pid and folder, and never becomes ready. */
function install(name: string, script = `echo "$$ $PWD" > "${binDir}/${name}.note"; echo starting; exec sleep 600`) {
  writeFileSync(join(binDir, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

const noteOf = (name: string) =>
  eventually(() => /^(\d+) (.+)\n/.exec(readFileSync(join(binDir, `${name}.note`), "utf8")) ?? false);

function expectGone([, pid, folder]: string[]) {
  expect(() => process.kill(Number(pid), 0)).toThrow("ESRCH");
  expect(existsSync(folder!)).toBe(false);
}

test("a missing program is named, with a way to get it", async () => {
  install("etcd");
  await expect(startControlPlane({ binDir })).rejects.toThrow(/kube-apiserver is not in binDir.*micromamba create/);
});

test("bad CRDs are refused before anything starts", async () => {
  writeFileSync(join(binDir, "crd.yaml"), "a: b: c");
  await expect(startControlPlane({ binDir, crds: [binDir] })).rejects.toThrow(/crd.yaml: document 1, line 1/);
  await expect(startControlPlane({ binDir, crds: [{ kind: "Pod" }] })).rejects.toThrow("crds[0] holds no");
});

test("a program that dies fails the start with its last words, and the others are ended", async () => {
  install("etcd");
  install("kube-apiserver", `until [ -s "${binDir}/etcd.note" ]; do sleep 0.1; done; echo unknown flag >&2; exit 3`);
  await expect(startControlPlane({ binDir })).rejects.toThrow(/kube-apiserver ended \(exit code 3\).*unknown flag/);
  expectGone(await noteOf("etcd"));
});

test("a start that takes too long fails", async () => {
  ["etcd", "kube-apiserver"].forEach((name) => install(name));
  await expect(startControlPlane({ binDir, timeoutMs: 1 })).rejects.toMatchObject({ reason: "Timeout" });
});

test("an abort ends the start and its programs", async () => {
  ["etcd", "kube-apiserver"].forEach((name) => install(name));
  const stop = new AbortController();
  const starting = startControlPlane({ binDir, signal: stop.signal });
  const note = await noteOf("kube-apiserver");
  stop.abort("enough");
  await expect(starting).rejects.toBe("enough");
  expectGone(note);
});

test.each(["process", "process group"])("nothing is left when the test's %s is killed", async (what) => {
  ["etcd", "kube-apiserver"].forEach((name) => install(name));
  const script = `require(${JSON.stringify(join(__dirname, "control-plane.ts"))}).startControlPlane()`;
  const env = { ...process.env, KUBEBUILDER_ASSETS: binDir };
  const { pid } = spawn(process.execPath, ["--import", "tsx", "-e", script], { env, detached: true, stdio: "ignore" });
  const notes = [await noteOf("etcd"), await noteOf("kube-apiserver")];
  process.kill(what === "process" ? pid! : -pid!, "SIGKILL");
  for (const note of notes) await eventually(() => expectGone(note));
});
