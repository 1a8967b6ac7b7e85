import { execFile } from "node:child_process";
import { request } from "node:https";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import type { ControlPlane } from "deploywright/testing";
import { findProgram } from "../../packages/testing/src/control-plane/programs.js";
import { eventually } from "./eventually.js";

/** Runs a program to its end and gives its standard output. A failure rejects with its standard error. */
export function run(
  file: string,
  args: string[],
  { input, cwd, env }: { input?: string | Uint8Array; cwd?: string; env?: Record<string, string> } = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
    const child = execFile(file, args, options, (error, stdout) =>
      error ? reject(new Error(`${error.message}${stdout}`)) : resolve(stdout),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Runs kubectl against a control plane. An object as `input` goes to standard input as JSON, for `-f -`. */
export function kubectl(plane: ControlPlane, args: string[], input?: string | object): Promise<string> {
  const flags = ["--kubeconfig", plane.kubeconfig, "--cache-dir", join(dirname(plane.kubeconfig), "kubectl-cache")];
  const isRaw = typeof input !== "object" || ArrayBuffer.isView(input);
  return run(findProgram("kubectl"), [...flags, ...args], {
    input: isRaw ? (input as string | Uint8Array | undefined) : JSON.stringify(input),
  });
}

export type RawReply = { status: number; headers: Record<string, string | string[] | undefined>; body: any };

/** One request as the administrator, past our client. It resolves whatever the status; `body` is parsed if it is JSON. */
export function rawRequest(
  plane: Pick<ControlPlane, "server" | "token" | "ca">,
  method: string,
  path: string,
  body?: unknown,
  headers: Record<string, string> = {},
): Promise<RawReply> {
  const text = body === undefined || typeof body === "string" ? (body ?? "") : JSON.stringify(body);
  const defaults = {
    authorization: `Bearer ${plane.token}`,
    "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    "content-length": Buffer.byteLength(text),
    "user-agent": "raw-request",
  };
  return new Promise((resolve, reject) => {
    const options = { method, ca: plane.ca, headers: { ...defaults, ...headers } };
    const outgoing = request(plane.server + path, options, (response) => {
      let reply = "";
      response.setEncoding("utf8").on("error", reject);
      response.on("data", (chunk: string) => (reply += chunk));
      response.on("end", () => {
        const isJson = response.headers["content-type"] === "application/json" && !path.includes("watch=");
        resolve({
          status: response.statusCode ?? 0,
          headers: response.headers,
          body: isJson ? JSON.parse(reply) : reply,
        });
      });
    });
    outgoing.on("error", reject).end(text);
  });
}

/** Waits until the server's watch cache has an object as it now is. kubectl's `rollout status` reads from there. */
export async function untilCached(plane: ControlPlane, path: string): Promise<void> {
  const versionAt = async (url: string) => (await rawRequest(plane, "GET", url)).body.metadata.resourceVersion;
  const stored = BigInt(await versionAt(path));
  await eventually(async () => BigInt(await versionAt(`${path}?resourceVersion=0`)) >= stored, { intervalMs: 10 });
}

/** A token for a ServiceAccount that exists, to pass to `plane.kubeConfigFor`. */
export async function serviceAccountToken(plane: ControlPlane, namespace: string, name: string): Promise<string> {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
  const { status, body } = await rawRequest(plane, "POST", path, { spec: {} });
  if (status !== 201) throw new Error(`no token for ${namespace}/${name}: ${body.message}`);
  return body.status.token;
}

/** The objects that kubectl finds in a manifest. It needs no server. */
export async function readWithKubectl(input: string | Uint8Array): Promise<any[]> {
  const args = ["--kubeconfig", devNull, "patch", "--local", "--type=merge", "-p", "{}", "-o", "json", "-f", "-"];
  const output = await run(findProgram("kubectl"), args, { input });
  return JSON.parse(`[${output.replaceAll("\n}\n{", "},{")}]`);
}
