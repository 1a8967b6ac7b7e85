import { parseArgs } from "node:util";
import { DeploywrightError, dnsLabelProblem, quote } from "@deploywright/model";
import { CERTIFICATE_FOLDER, METRICS_PORT, PROBE_PORT, WEBHOOK_PORT } from "../defaults.js";
import type { Address } from "./listen.js";
import { LOG_LEVELS, type LogLevel } from "./log.js";

export const usageOf = (name: string): string => `Usage: ${name} [run | manifests | migrate] [flags]

run (the default) runs the operator until SIGTERM.
  -n, --namespace NAME                 Watch only this namespace. Repeat it for more
  --leader-elect=false                 Work without a Lease
  --leader-election-namespace NAME     Where the Lease is. Default: the pod's or the context's namespace
  --metrics-bind-address HOST:PORT     /metrics. Default :${METRICS_PORT}; 0 turns it off
  --health-probe-bind-address HOST:PORT  /healthz and /readyz. Default :${PROBE_PORT}; 0 turns it off
  --webhook-bind-address HOST:PORT     Default :${WEBHOOK_PORT}; 0 turns it off
  --webhook-cert-path FOLDER           Holds tls.crt and tls.key. Default ${CERTIFICATE_FOLDER}
  --log-level LEVEL                    ${LOG_LEVELS.join(", ")}. Default info

manifests prints the YAML that installs it.
  -n, --namespace NAME                 Where it runs
  --image IMAGE
  --watch-namespace NAME               Watch, and have rights in, only this namespace. Repeat it for more
  --replicas COUNT
  --webhook-url URL --webhook-ca FILE  Where the server finds an operator outside the cluster, and whom it trusts

migrate rewrites every stored object at the current version. It needs an administrator's rights.

run and migrate take --kubeconfig FILE and --context NAME. Without them they look where kubectl does, then for a pod's account.
`;

export type Access = { readonly path: string | undefined; readonly context: string | undefined };

export type RunFlags = {
  readonly access: Access;
  readonly namespaces: readonly string[] | undefined;
  readonly leaderElect: boolean;
  readonly leaseNamespace: string | undefined;
  readonly metrics: Address | undefined;
  readonly probes: Address | undefined;
  readonly webhooks: Address | undefined;
  readonly certificateFolder: string;
  readonly logLevel: LogLevel;
};

export type Command =
  | { readonly name: "help" }
  | ({ readonly name: "run" } & RunFlags)
  | { readonly name: "migrate"; readonly access: Access }
  | {
      readonly name: "manifests";
      readonly namespace: string;
      readonly image: string;
      readonly namespaces?: string[] | undefined;
      readonly replicas: number | undefined;
      readonly outside: { url: string; caFile: string } | undefined;
    };

const one = { type: "string" } as const;
const many = { type: "string", multiple: true } as const;
const FLAGS = {
  help: { type: "boolean", short: "h" },
  namespace: { ...many, short: "n" },
  kubeconfig: one,
  context: one,
  "leader-elect": one,
  "leader-election-namespace": one,
  "metrics-bind-address": one,
  "health-probe-bind-address": one,
  "webhook-bind-address": one,
  "webhook-cert-path": one,
  "log-level": one,
  image: one,
  "watch-namespace": many,
  replicas: one,
  "webhook-url": one,
  "webhook-ca": one,
} as const;

const ONLY_FOR_MANIFESTS = ["image", "watch-namespace", "replicas", "webhook-url", "webhook-ca"];

function badUsage(problem: string): never {
  throw new DeploywrightError("BadRequest", `${problem}. See --help.`);
}

/** Reads a command line. The flags are named as kubebuilder's are. */
export function parseCommand(args: readonly string[]): Command {
  // In Go a boolean flag takes its value only after "=".
  const spelt = args.map((arg) => (arg === "--leader-elect" ? "--leader-elect=true" : arg));
  const { values, positionals } = parseArgs({ args: spelt, options: FLAGS, allowPositionals: true });
  const [name = "run", extra] = positionals;
  if (values.help || name === "help") return { name: "help" };
  if (extra !== undefined) badUsage(`There is one command, and ${quote(extra)} is a second`);
  const allowOnly = (isAllowed: (flag: string) => boolean): void => {
    const stray = Object.keys(values).find((flag) => !isAllowed(flag));
    if (stray) badUsage(`${name} does not take --${stray}`);
  };
  const access = { path: values.kubeconfig, context: values.context };

  if (name === "migrate") {
    allowOnly((flag) => flag === "kubeconfig" || flag === "context");
    return { name, access };
  }
  if (name === "manifests") {
    allowOnly((flag) => flag === "namespace" || ONLY_FOR_MANIFESTS.includes(flag));
    const [namespace, second] = values.namespace ?? [];
    const { image, replicas, "webhook-url": url, "webhook-ca": caFile } = values;
    if (replicas !== undefined && !/^\d+$/.test(replicas))
      badUsage(`--replicas must be a whole number, not ${quote(replicas)}`);
    if (!url !== !caFile) badUsage("--webhook-url and --webhook-ca go together");
    if (!namespace || second !== undefined || !image) badUsage("manifests needs one --namespace and an --image");
    return {
      name,
      namespace,
      image,
      namespaces: namespacesOf("watch-namespace", values["watch-namespace"]),
      replicas: replicas === undefined ? undefined : Number(replicas),
      outside: url && caFile ? { url, caFile } : undefined,
    };
  }
  if (name !== "run") badUsage(`There is no command ${quote(name)}`);
  allowOnly((flag) => !ONLY_FOR_MANIFESTS.includes(flag));
  const leaseNamespace = values["leader-election-namespace"];
  return {
    name,
    access,
    namespaces: namespacesOf("namespace", values.namespace),
    leaderElect: choice("leader-elect", values["leader-elect"] ?? "true", ["true", "false"]) === "true",
    leaseNamespace: leaseNamespace === undefined ? undefined : namespaceOf("leader-election-namespace", leaseNamespace),
    metrics: addressOf("metrics-bind-address", values["metrics-bind-address"] ?? `:${METRICS_PORT}`),
    probes: addressOf("health-probe-bind-address", values["health-probe-bind-address"] ?? `:${PROBE_PORT}`),
    webhooks: addressOf("webhook-bind-address", values["webhook-bind-address"] ?? `:${WEBHOOK_PORT}`),
    certificateFolder: values["webhook-cert-path"] ?? CERTIFICATE_FOLDER,
    logLevel: choice("log-level", values["log-level"] ?? "info", LOG_LEVELS),
  };
}

const namespaceOf = (flag: string, name: string): string =>
  dnsLabelProblem(name) === undefined
    ? name
    : badUsage(`--${flag} must be the name of a namespace, not ${quote(name)}`);

const namespacesOf = (flag: string, values: string[] | undefined): string[] | undefined =>
  values && [...new Set(values.flatMap((value) => value.split(",")))].map((name) => namespaceOf(flag, name));

function choice<T extends string>(flag: string, value: string, allowed: readonly T[]): T {
  return (
    allowed.find((each) => each === value) ??
    badUsage(`--${flag} must be one of ${allowed.join(", ")}, not ${quote(value)}`)
  );
}

function addressOf(flag: string, text: string): Address | undefined {
  if (text === "0") return undefined;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    badUsage(`--${flag} must be like :8080 or 127.0.0.1:8080, not ${quote(text)}`);
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}
