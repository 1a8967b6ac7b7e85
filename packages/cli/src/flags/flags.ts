import type { Tool } from "@deploywright/core";

/** The flags of a command line, read and checked. */
export type Flags = {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly output?: "json";
  readonly filename?: readonly string[];
  readonly recursive?: boolean;
  readonly crds?: readonly string[];
  readonly set?: string;
  readonly prune?: boolean;
  readonly allowEmpty?: boolean;
  readonly takeOver?: readonly Tool[];
  readonly recreate?: boolean;
  readonly triggers?: boolean;
  readonly wait?: boolean;
  /** In milliseconds. */
  readonly timeout?: number;
  readonly toRevision?: number;
};

export type FlagName = keyof Flags;

export type Flag<Value = unknown> = {
  /** In commander's notation. */
  readonly syntax: string;
  readonly help: string;
  /** Throws with the end of a sentence that begins with the flag. `earlier` is what it gave for the same flag before. */
  read?(text: string, earlier: Value | undefined): Value;
};

export const DEFAULT_TIMEOUT_MS = 300_000;

const TOOLS: readonly Tool[] = ["kubectl", "helm"];
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const DURATION_PART = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;

export const FLAGS: { readonly [Name in FlagName]-?: Flag<NonNullable<Flags[Name]>> } = {
  kubeconfig: { syntax: "--kubeconfig <FILE>", help: "default: KUBECONFIG, then ~/.kube/config", read: word },
  context: { syntax: "--context <NAME>", help: "default: the kubeconfig's current context", read: word },
  namespace: { syntax: "-n, --namespace <NAME>", help: "default: the context's", read: word },
  allNamespaces: { syntax: "-A, --all-namespaces", help: "look in every namespace" },
  output: { syntax: "-o, --output <FORMAT>", help: "json", read: (text) => oneOf(["json"], text) },
  filename: {
    syntax: "-f, --filename <PATH>",
    help: "YAML or JSON: a file, a folder, or - for standard input; repeats",
    read: words,
  },
  recursive: { syntax: "-R, --recursive", help: "read the folders inside a folder too" },
  crds: { syntax: "--crds <PATH>", help: "CRDs that the input needs and does not hold; repeats", read: words },
  set: { syntax: "--set <NAME>", help: "the name of the set of objects, within the namespace", read: word },
  prune: { syntax: "--prune", help: "delete what has left the set" },
  allowEmpty: { syntax: "--allow-empty", help: "prune although an input is empty" },
  takeOver: {
    syntax: "--take-over <TOOL>",
    help: `${TOOLS.join(" or ")}: what it applied, and you do not declare, goes; repeats`,
    read: (text, earlier = []) => [...earlier, ...text.split(",").map((tool) => oneOf(TOOLS, tool.trim()))],
  },
  recreate: { syntax: "--recreate", help: "replace an object whose immutable field changes" },
  triggers: { syntax: "--triggers", help: "roll pods when a Secret or ConfigMap that they use changes" },
  wait: { syntax: "--wait", help: "wait until the objects are ready, or gone" },
  timeout: {
    syntax: "--timeout <TIME>",
    help: "when to stop waiting, such as 90s; 0 looks once; default: 5m",
    read: milliseconds,
  },
  toRevision: { syntax: "--to-revision <N>", help: "default: the previous one", read: wholeNumber },
};

/** An unset shell variable must not choose the default cluster, nor a forgotten value swallow the next flag. */
function word(text: string): string {
  if (text === "" || /^-./.test(text)) throw new Error("needs a value");
  return text;
}

function words(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, word(text)];
}

function oneOf<Choice extends string>(choices: readonly Choice[], text: string): Choice {
  const choice = choices.find((known) => known === text.toLowerCase());
  if (choice === undefined) throw new Error(`takes ${choices.join(" or ")}`);
  return choice;
}

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new Error("takes a whole number");
  return Number(text);
}

function milliseconds(text: string): number {
  const duration = /^\d+$/.test(text) ? `${text}s` : text;
  if (duration === "" || duration.replace(DURATION_PART, "") !== "")
    throw new Error("takes a whole number of seconds, or a time such as 90s, 5m or 1h30m");
  const parts = Array.from(duration.matchAll(DURATION_PART), ([, count, unit]) => Number(count) * UNIT_MS[unit!]!);
  return Math.round(parts.reduce((sum, part) => sum + part));
}
