import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";
import { isatty } from "node:tty";
import { getIn, parseJson } from "@deploywright/model";
import type { Endpoint } from "./cluster.js";
import type { Entry } from "./files.js";
import { headerValue, type Identity, type IdentitySource, keyPairProblem } from "./authentication.js";
import type { Variables } from "./proxy.js";
import type { Cluster, Refuse, User } from "./shape.js";

const V1 = "client.authentication.k8s.io/v1";
const V1BETA1 = "client.authentication.k8s.io/v1beta1";
const LONGEST_OUTPUT = 1024 * 1024;

type Exec = NonNullable<User["exec"]>;
type Issued = { identity: Identity; expiresAt: number };

/** Runs a user's credential plugin on first use, and again once its answer has expired or been refused. */
export function pluginIdentityOf(
  user: Entry<User>,
  cluster: Cluster,
  endpoint: Endpoint,
  variables: Variables,
): IdentitySource {
  const exec = user.value.exec ?? {};
  const refuse: Refuse = (key, problem) => user.refuse(`exec.${key}`, problem);
  assertRunnable(exec, refuse);
  let issued: Issued | undefined;

  async function issue(signal: AbortSignal | undefined): Promise<Issued> {
    const interactive = exec.interactiveMode !== "Never" && isatty(0);
    if (exec.interactiveMode === "Always" && !interactive)
      refuse("interactiveMode", "is Always, and standard input is not a terminal");
    const spec = { interactive, cluster: exec.provideClusterInfo ? clusterInfo(cluster, endpoint) : undefined };
    const env = {
      ...variables,
      ...Object.fromEntries((exec.env ?? []).map(({ name = "", value = "" }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion: exec.apiVersion, spec }),
    };
    const program = findProgram(exec.command ?? "", user.folder, variables);
    if (!program) return refuse("command", `names a program that cannot be found or run${hintOf(exec)}`);
    const { output, failure } = await run(program, exec.args ?? [], { env, interactive, signal });
    if (failure) refuse("command", `(${basename(program)}) ${failure}`);
    return readAnswer(output, exec, (problem) => refuse("command", `(${basename(program)}) ${problem}`));
  }

  return {
    async current(signal) {
      if (!issued || Date.now() >= issued.expiresAt) issued = await issue(signal);
      return issued.identity;
    },
    forget(refused) {
      if (issued?.identity === refused) issued = undefined;
    },
  };
}

function assertRunnable({ command, apiVersion, interactiveMode, args = [], env = [] }: Exec, refuse: Refuse): void {
  if (!command) refuse("command", "is missing");
  if (apiVersion !== V1 && apiVersion !== V1BETA1) refuse("apiVersion", `must be ${V1} or ${V1BETA1}`);
  const mode = interactiveMode || (apiVersion === V1BETA1 ? "IfAvailable" : "");
  if (!["Never", "IfAvailable", "Always"].includes(mode))
    refuse("interactiveMode", "must be Never, IfAvailable or Always");
  env.forEach(({ name }, index) => name || refuse(`env[${index}].name`, "is missing"));
  // Node's own refusal would quote the value.
  if (args.some((arg) => arg.includes("\0"))) refuse("args", "holds a NUL character");
  if (env.some(({ name, value }) => `${name}${value}`.includes("\0"))) refuse("env", "holds a NUL character");
}

const hintOf = ({ installHint }: Exec): string =>
  installHint ? `. ${installHint.trim().replace(/\s+/g, " ").replace(/\.$/, "")}` : "";

function clusterInfo(cluster: Cluster, { tls }: Endpoint): object {
  return {
    server: cluster.server,
    "tls-server-name": cluster["tls-server-name"] || undefined,
    "insecure-skip-tls-verify": cluster["insecure-skip-tls-verify"] || undefined,
    "certificate-authority-data": tls.ca?.toString("base64"),
    "proxy-url": cluster["proxy-url"] || undefined,
    "disable-compression": cluster["disable-compression"] || undefined,
    config: cluster.extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension ?? null,
  };
}

/** A path starts beside the kubeconfig. A bare name is found on our PATH, not the plugin's, and never in the working folder. */
function findProgram(command: string, folder: string, { PATH, Path, PATHEXT = ".EXE" }: Variables): string | undefined {
  const folders = (PATH ?? Path ?? "").split(delimiter).filter((path) => isAbsolute(path));
  const paths = basename(command) === command ? folders.map((path) => join(path, command)) : [resolve(folder, command)];
  const endings = process.platform === "win32" ? [...PATHEXT.split(";"), ""] : [""];
  return paths.flatMap((path) => endings.map((ending) => path + ending)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** What the plugin says on its standard error, such as where to log in, goes straight to ours. */
function run(
  program: string,
  args: string[],
  { env, interactive, signal }: { env: Variables; interactive: boolean; signal: AbortSignal | undefined },
): Promise<{ output: string; failure?: string | undefined }> {
  return new Promise((settle) => {
    const child = spawn(program, args, { env, signal, stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"] });
    let output = "";
    const fail = (failure: string): void => {
      child.stdout.destroy();
      child.kill("SIGKILL");
      settle({ output: "", failure });
    };
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      if ((output += chunk).length > LONGEST_OUTPUT) fail("printed more than 1 MiB");
    });
    child.on("error", ({ code }: NodeJS.ErrnoException) =>
      fail(signal?.aborted ? "was stopped before it answered" : `could not be started: ${code}`),
    );
    child.on("close", (code, killedBy) => {
      if (code === 0) settle({ output });
      else fail(killedBy ? `was ended by ${killedBy}` : `failed with exit code ${code}`);
    });
  });
}

function readAnswer(output: string, { apiVersion }: Exec, refuse: (problem: string) => never): Issued {
  const answer = parseJson(output);
  if (answer === undefined) refuse("did not print JSON");
  const isCredential =
    getIn(answer, ["apiVersion"]) === apiVersion && (getIn(answer, ["kind"]) ?? "ExecCredential") === "ExecCredential";
  if (!isCredential) refuse(`did not print an ExecCredential of ${apiVersion}`);
  const read = (key: string): string => {
    const value = getIn(answer, ["status", key]) ?? "";
    return typeof value === "string" ? value : refuse(`printed a status.${key} that is not a string`);
  };

  const identity: Identity = {};
  const token = read("token").trim();
  if (token)
    identity.authorization = `Bearer ${headerValue(token) ?? refuse("printed a token with a control character")}`;
  const cert = Buffer.from(read("clientCertificateData"));
  const key = Buffer.from(read("clientKeyData"));
  if (cert.length > 0 || key.length > 0) {
    const found = keyPairProblem(cert, key);
    if (found)
      refuse(
        `printed a status.${found.half === "cert" ? "clientCertificateData" : "clientKeyData"} that ${found.problem}`,
      );
    Object.assign(identity, { cert, key });
  } else if (!token) refuse("printed neither a token nor a client certificate");

  const expiry = read("expirationTimestamp");
  const expiresAt = expiry ? Date.parse(expiry) : Infinity;
  return Number.isNaN(expiresAt)
    ? refuse("printed a status.expirationTimestamp that is not a time")
    : { identity, expiresAt };
}
