import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "@jest/globals";

const root = mkdtempSync(join(tmpdir(), "kubeconfigs-"));
afterAll(() => rmSync(root, { recursive: true }));

/** A new folder with these files. An object is written as JSON, and a script is executable. */
export function folderWith(files: Record<string, string | Uint8Array | object>): string {
  const folder = mkdtempSync(join(root, "case-"));
  for (const [name, content] of Object.entries(files)) {
    const data = typeof content === "string" || ArrayBuffer.isView(content) ? content : JSON.stringify(content);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), data as string, {
      mode: (data as string).toString().startsWith("#!") ? 0o700 : 0o600,
    });
  }
  return folder;
}

/** A kubeconfig with one context, `main`. */
export const kubeconfigOf = (cluster: object, user: object = {}, context: object = {}) => ({
  apiVersion: "v1",
  kind: "Config",
  "current-context": "main",
  clusters: [{ name: "c", cluster }],
  users: [{ name: "u", user }],
  contexts: [{ name: "main", context: { cluster: "c", user: "u", ...context } }],
});

export const EXEC_V1 = "client.authentication.k8s.io/v1";

/** A user whose plugin is the file `plugin` beside the kubeconfig. */
export const pluginUser = (more: object = {}) => ({
  exec: { apiVersion: EXEC_V1, interactiveMode: "Never", command: "./plugin", ...more },
});

/** A plugin that prints this status, in which the shell expands variables. */
export function pluginPrinting(status: object, { before = "", apiVersion = EXEC_V1 } = {}): string {
  return `#!/bin/sh\n${before}\ncat <<END\n${JSON.stringify({ apiVersion, kind: "ExecCredential", status })}\nEND\n`;
}
