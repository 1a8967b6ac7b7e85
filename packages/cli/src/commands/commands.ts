import type { FlagName, Flags } from "../flags/flags.js";
import type { Syntax } from "../flags/parse.js";
import { apply, diff } from "./apply.js";
import type { Host } from "./session.js";
import { list, remove, setStatus } from "./sets.js";
import { validate } from "./validate.js";
import { describe, history, undo, workloadStatus } from "./workloads.js";

export type Command = Syntax & {
  /** Gives the exit code. It checks its flags and reads its files before it connects. */
  readonly run: (host: Host, flags: Flags, operands: readonly string[]) => Promise<number>;
};

const COMMON: FlagName[] = ["output", "namespace", "context", "kubeconfig"];
const FILES: FlagName[] = ["filename", "recursive"];
const PLANNING: FlagName[] = ["set", "prune", "allowEmpty", "takeOver", "recreate", "triggers"];
const WAITING: FlagName[] = ["wait", "timeout"];

export const COMMANDS: readonly Command[] = [
  {
    name: "validate",
    summary: "Check manifests without a cluster: every violation, by file, line and field",
    operands: "[PATH...]",
    flags: [...FILES, "crds", "output"],
    idleFlags: ["namespace", "context", "kubeconfig"],
    run: validate,
  },
  {
    name: "diff",
    summary: "Show what apply would change, as the server judges it",
    operands: "[PATH...]",
    flags: [...FILES, ...PLANNING, ...COMMON],
    idleFlags: [...WAITING, "toRevision"],
    run: diff,
  },
  {
    name: "apply",
    summary: "Have the server check every object, then write them in order, and stop at a failure",
    operands: "[PATH...]",
    flags: [...FILES, ...PLANNING, ...WAITING, ...COMMON],
    idleFlags: ["toRevision"],
    run: apply,
  },
  { name: "list", summary: "List the sets of a namespace", flags: ["allNamespaces", ...COMMON], run: list },
  {
    name: "status",
    summary: "Show the readiness of a set's members, or follow the rollout of [KIND/]NAME",
    operands: "[KIND/NAME...]",
    flags: ["set", ...WAITING, ...COMMON],
    idleFlags: ["prune", "triggers", "toRevision"],
    run: (host, flags, operands) =>
      operands.length === 0 ? setStatus(host, flags) : workloadStatus(host, flags, operands),
  },
  {
    name: "delete",
    summary: "Delete a set's objects, but not its Namespaces and CRDs",
    flags: ["set", ...WAITING, ...COMMON],
    run: remove,
  },
  {
    name: "describe",
    summary: "Show a Deployment's pods, and what holds them back",
    operands: "[NAME...]",
    flags: COMMON,
    idleFlags: ["set", "prune", "triggers", ...WAITING, "toRevision"],
    run: describe,
  },
  {
    name: "history",
    summary: "List a workload's revisions. KIND is Deployment unless given",
    operands: "[KIND/NAME...]",
    flags: COMMON,
    idleFlags: ["set", "prune", "triggers", ...WAITING, "toRevision"],
    run: history,
  },
  {
    name: "undo",
    summary: "Take a workload back to an earlier revision",
    operands: "[KIND/NAME...]",
    flags: ["toRevision", ...WAITING, ...COMMON],
    idleFlags: ["set", "prune", "triggers"],
    run: undo,
  },
  {
    name: "sandbox",
    summary: "Run a simulated cluster for kubectl and other clients, until Ctrl-C",
    flags: ["output"],
    // No other command needs the test kit.
    run: async (host, flags) => (await import("./sandbox.js")).sandbox(host, flags),
  },
];
