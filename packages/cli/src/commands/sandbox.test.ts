import { existsSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { createKubernetesClient, loadKubeConfig } from "deploywright/kubernetes";
import { eventually } from "../../../../test/support/eventually.js";
import { connectByKubeConfig } from "../connect.js";
import { Terminal } from "../output/terminal.js";
import { run } from "../run.js";

test.each([
  [[], (stdout: string) => /^export KUBECONFIG=(.*)\n$/.exec(stdout)![1]!],
  [["-o", "json"], (stdout: string) => JSON.parse(stdout).kubeconfig as string],
])("sandbox %j prints its kubeconfig, and serves until it is interrupted", async (flags, pathIn) => {
  let stdout = "";
  const interrupt = new AbortController();
  const terminal = new Terminal({ write: (text) => (stdout += text) }, { write() {} });
  const host = { terminal, stdin: () => process.stdin, connect: connectByKubeConfig, signal: interrupt.signal };
  const exitCode = run(["sandbox", ...flags], host);
  try {
    const client = createKubernetesClient(loadKubeConfig({ path: await eventually(() => pathIn(stdout)) }));
    const namespace = await client.get({ apiVersion: "v1", kind: "Namespace", name: "default" });
    await client.close();
    expect(Math.abs(Date.parse(namespace!.metadata.creationTimestamp!) - Date.now())).toBeLessThan(600_000);
  } finally {
    interrupt.abort();
  }
  expect(await exitCode).toBe(0);
  expect(existsSync(pathIn(stdout))).toBe(false);
});
