import { parseArgs } from "node:util";
import type { FullClient, WorkloadTarget } from "deploywright";
import { createKubernetesClient } from "deploywright/kubernetes";
import { apply, describe, EXIT, history, messageOf, type Session, status, undo, WORKLOAD_KINDS } from "./commands.js";
import { readManifests } from "./manifests.js";
import type { Terminal } from "./terminal.js";

const USAGE = `Usage: deploy-tool                                  a tour, on a cluster in memory
       deploy-tool COMMAND ... --kubeconfig FILE

  diff FILE...          what apply would change; the default command
  apply FILE...         a FILE is YAML or JSON, a folder of them, or - for standard input
  status [KIND/]NAME    follow a rollout to its end; KIND is Deployment unless given
  describe NAME         a Deployment's pods, and what holds them back
  history [KIND/]NAME
  undo [KIND/]NAME

  --kubeconfig FILE     required: no default kubeconfig is ever read
  -n, --namespace NAME  default: that of the kubeconfig's current context
  --set NAME            diff, apply: remember the objects as one set
  --prune               diff, apply: delete what has left the set
  --triggers            diff, apply: roll pods when a Secret or ConfigMap that they use changes
  --wait                apply, undo: follow the rollouts
  --timeout SECONDS     for a rollout; default 300
  --to-revision N       undo; default: the previous one

Exit code: 0 if all is well, 1 if diff finds differences, 2 on an error.`;

const FLAGS = {
  kubeconfig: { type: "string" },
  namespace: { type: "string", short: "n" },
  set: { type: "string" },
  prune: { type: "boolean" },
  triggers: { type: "boolean" },
  wait: { type: "boolean" },
  timeout: { type: "string" },
  "to-revision": { type: "string" },
  help: { type: "boolean", short: "h" },
} as const;

type Flags = { set?: string; prune?: boolean; triggers?: boolean; wait?: boolean; "to-revision"?: string };

const WORKLOAD_COMMANDS = { status, describe, history, undo };

/** Runs a command line, and gives its exit code. */
export async function run(args: string[], terminal: Terminal, signal?: AbortSignal): Promise<number> {
  try {
    if (args.length === 0) return await (await import("./tour.js")).tour(terminal);
    const { values, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
    if (values.help) {
      for (const line of USAGE.split("\n")) terminal.print(line);
      return EXIT.ok;
    }
    if (!values.kubeconfig) throw new Error("say which cluster with --kubeconfig FILE. No default one is ever read.");
    const timeoutMs = 1000 * (wholeNumber("--timeout", values.timeout) ?? 300);
    const command = await readCommand(positionals, values);
    const { client, namespace } = await connect(values.kubeconfig, terminal);
    return await command({ client, terminal, timeoutMs, signal }, values.namespace ?? namespace).finally(() =>
      client.close(),
    );
  } catch (error) {
    terminal.complain(`error: ${messageOf(error)}`);
    return EXIT.failed;
  }
}

/** Checks the command and reads its files, all before the first request. */
async function readCommand(
  [first = "", ...rest]: string[],
  { set, prune, wait, ...flags }: Flags,
): Promise<(session: Session, namespace: string) => Promise<number>> {
  if (Object.hasOwn(WORKLOAD_COMMANDS, first)) {
    const command = WORKLOAD_COMMANDS[first as keyof typeof WORKLOAD_COMMANDS];
    const target = readTarget(first, rest);
    const toRevision = wholeNumber("--to-revision", flags["to-revision"]);
    return (session, namespace) => command(session, { ...target, namespace }, { toRevision, wait });
  }
  const files = first === "apply" || first === "diff" ? rest : [first, ...rest];
  if (!files[0]) throw new Error("name the files to diff or apply. See --help.");
  if (prune && set === undefined) throw new Error("--prune needs --set NAME, to know which objects are its own");
  const objects = await readManifests(files);
  const options = {
    set,
    prune,
    wait,
    dryRun: first !== "apply",
    rolloutTriggers: flags.triggers ? ("auto" as const) : [],
  };
  return (session, namespace) => apply(session, objects, { ...options, namespace });
}

function readTarget(command: string, words: string[]): WorkloadTarget & { name: string } {
  const [, written = "Deployment", name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(words[0] ?? "") ?? [];
  const kind = WORKLOAD_KINDS.find((known) => known.toLowerCase() === written.toLowerCase());
  if (words.length === 1 && kind && name) return { kind, name };
  throw new Error(`${command} takes one NAME or KIND/NAME, where KIND is one of ${WORKLOAD_KINDS.join(", ")}`);
}

function wholeNumber(flag: string, text: string | undefined): number | undefined {
  if (text !== undefined && !/^\d+$/.test(text)) throw new Error(`${flag} takes a whole number`);
  return text === undefined ? undefined : Number(text);
}

async function connect(file: string, terminal: Terminal): Promise<{ client: FullClient; namespace: string }> {
  // client-node is slow to load, and only reads the kubeconfig here.
  const { KubeConfig } = await import("@kubernetes/client-node");
  const kubeConfig = new KubeConfig();
  try {
    kubeConfig.loadFromFile(file);
  } catch (error) {
    // A YAML error goes on to quote the file, credentials and all.
    throw new Error(`cannot read the kubeconfig ${file}: ${messageOf(error).split("\n")[0]}`);
  }
  const ignore = (): void => {};
  const warn = ({ object = "server" }: { object?: string }, message: string): void =>
    terminal.complain(`warning: ${object}: ${message}`);
  const client = createKubernetesClient(kubeConfig, { logger: { debug: ignore, info: ignore, warn, error: warn } });
  return { client, namespace: kubeConfig.getContextObject(kubeConfig.getCurrentContext())?.namespace || "default" };
}
