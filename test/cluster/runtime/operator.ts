import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type KubeObject, unwrap } from "deploywright";
import type { ControlPlane } from "deploywright/testing";
import { parseManifests } from "deploywright/yaml";
import { WEB_APPS, type WebApp } from "../../support/web-app/web-app.js";

export const ROOT = join(__dirname, "../../..");

export function exampleManifests(file: string): KubeObject[] {
  return unwrap(parseManifests(readFileSync(join(ROOT, "test/support/web-app", file), "utf8"))) as KubeObject[];
}

export function webApp(namespace: string, name: string, spec: Partial<WebApp["spec"]> = {}): WebApp {
  return { ...WEB_APPS, metadata: { namespace, name }, spec: { image: "web:1", config: { MODE: "test" }, ...spec } };
}

/** Writes a kubeconfig file for another token or URL, and returns its path. */
export function writeKubeconfig(plane: ControlPlane, path: string, { token = plane.token, server = plane.server }) {
  const cluster = { server, "certificate-authority-data": Buffer.from(plane.ca).toString("base64") };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "test",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

export type Program = { child: ChildProcess; output(): string; exited: Promise<unknown[]> };

/** Runs a TypeScript file in a process of its own. */
export function startProgram(file: string, env: Record<string, string>): Program {
  const child = spawn(process.execPath, ["--import", "tsx", file], { cwd: ROOT, env: { ...process.env, ...env } });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk: Buffer) => (output += chunk.toString()));
  return { child, output: () => output, exited: once(child, "close") };
}
