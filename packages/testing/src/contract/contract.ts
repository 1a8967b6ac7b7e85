import { AssertionError } from "node:assert";
import { DeploywrightError, quote } from "@deploywright/model";
import { type Client, onAbort } from "@deploywright/operations";
import { DELETE_CLAUSES } from "./deleting.js";
import { LIST_CLAUSES } from "./listing.js";
import { DRY_RUN_CLAUSES, PATCH_CLAUSES } from "./patching.js";
import { SERVER_CLAUSES } from "./server-rules.js";
import { type Clause, type ContractFeature, type ContractPort, type OptInContractPort, Trial } from "./trial.js";
import { WATCH_CLAUSES } from "./watching.js";
import { WRITE_CLAUSES } from "./writing.js";

const PORTS: readonly ContractPort[] = ["delete", "updateStatus", "list", "watch"];
const OPT_IN_PORTS: readonly OptInContractPort[] = ["patch", "dryRun"];
const FEATURES: readonly ContractFeature[] = [
  "versions",
  "serverRules",
  "managedFields",
  "history",
  "garbageCollection",
];
const CLEAN_UP_MS = 10_000;

/** Options of {@link clientContract}. */
export type ContractOptions = {
  /** The ports that the host has besides get, create and update. Default: all but `patch` and `dryRun`. */
  readonly ports?: readonly (ContractPort | "patch" | "dryRun")[];
  /** What the host lacks. Cases that need any of it are left out. */
  readonly without?: readonly ContractFeature[];
  /** A namespace that exists. Default `"default"`. */
  readonly namespace?: string;
  /** How long one case may take. Default 60 s. */
  readonly timeoutMs?: number;
};

/** One promise that a client makes. `run` rejects if the client breaks it. */
export type ContractCase = {
  readonly name: string;
  /** Tries the promise on a client, with objects of its own. */
  readonly run: (client: Client, options?: { readonly signal?: AbortSignal }) => Promise<void>;
};

/**
 * The behaviour that the memory, etcd and Kubernetes clients share, as cases for any test runner:
 * `for (const { name, run } of clientContract()) test(name, () => run(client))`.
 * Each case writes objects under names of its own, and deletes them if the host can delete.
 */
export function clientContract(options: ContractOptions = {}): ContractCase[] {
  const { ports = PORTS, without = [], namespace = "default", timeoutMs = 60_000 } = options;
  checkNames("ports", ports, [...PORTS, ...OPT_IN_PORTS]);
  checkNames("without", without, FEATURES);
  const available = new Set<string>([...ports, ...FEATURES.filter((feature) => !without.includes(feature))]);

  async function run(clause: Clause, client: Client, signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    const ending = new AbortController();
    const trial = new Trial(client as Trial["host"], namespace, ending.signal);
    try {
      await within(timeoutMs, signal, clause.check(trial));
    } finally {
      ending.abort();
      if (ports.includes("delete")) {
        const cleanUp = trial.cleanUp(AbortSignal.timeout(CLEAN_UP_MS));
        await within(Math.min(timeoutMs, CLEAN_UP_MS), signal, cleanUp).catch(() => {});
      }
    }
  }

  return [
    ...WRITE_CLAUSES,
    ...SERVER_CLAUSES,
    ...DELETE_CLAUSES,
    ...LIST_CLAUSES,
    ...WATCH_CLAUSES,
    ...PATCH_CLAUSES,
    ...DRY_RUN_CLAUSES,
  ]
    .filter(({ needs }) => needs.every((need) => available.has(need)))
    .map((clause) => ({ name: clause.name, run: (client, { signal } = {}) => run(clause, client, signal) }));
}

function checkNames(field: string, given: readonly string[], known: readonly string[]): void {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new DeploywrightError("BadRequest", `${field} takes ${known.join(", ")}, not ${quote(unknown)}`, { field });
}

/** Gives up on work even if the host ignores its signal. */
function within(timeoutMs: number, signal: AbortSignal | undefined, work: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new AssertionError({ message: `still waiting after ${timeoutMs} ms` })),
      timeoutMs,
    );
    const detach = onAbort(signal, () => reject(signal?.reason));
    void work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      detach();
    });
  });
}
