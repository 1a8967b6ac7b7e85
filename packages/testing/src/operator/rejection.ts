// A schema rarely says all that a text must be, such as the name of an object that exists. The operator's answer does.
import { DeploywrightError, getIn, hasReason } from "@deploywright/model";
import { describeError } from "../cluster/engine.js";
import type { OperatorRun } from "./operator-run.js";
import { madeByUser } from "./snapshot.js";
import type { Guess } from "./values.js";

/** A shorter text is in a message by chance. */
const SHORTEST_QUOTE = 3;

/** `suspect`: it fails in a way that does not point to the value. If it does so with every value, that is a bug. */
export type Verdict = "taken" | "rejected" | "suspect";

/** How the operator takes some values that no schema vouches for, from a start without them and a start with them. */
export function verdictOn(guesses: readonly Guess[], without: OperatorRun, run: OperatorRun): Verdict {
  const { cause } = run;
  if (cause === undefined) {
    const known = new Set(complaintsIn(without, guesses));
    const complains = complaintsIn(run, guesses).some((each) => !known.has(each));
    return complains && doesLess(run, without) ? "rejected" : "taken";
  }
  if (hasReason(cause, "Forbidden")) return "taken";
  if (isSlip(cause)) return "suspect";
  if (!(cause instanceof DeploywrightError) || cause.causes === undefined) return "rejected";
  const fields = cause.causes.map(({ field }) => /(\w+)(?:\[[^\]]*\])*$/.exec(field)?.[1] ?? "");
  const isBlamed = ({ field, text }: Guess): boolean =>
    (text.length >= SHORTEST_QUOTE && describeError(cause).includes(text)) ||
    fields.some((each) => isAlike(each, field));
  return guesses.some(isBlamed) ? "rejected" : "suspect";
}

/** As `pullPolicy` and `imagePullPolicy` are. */
function isAlike(...names: [string, string]): boolean {
  const [short = "", long = ""] = names.map((name) => name.toLowerCase()).sort((a, b) => a.length - b.length);
  return short !== "" && long.includes(short);
}

/** Node's own refusals of a value, such as that of `new URL`, have a code. */
function isSlip(error: unknown): boolean {
  const { name, code } = Object(error) as { name?: unknown; code?: unknown };
  return (name === "TypeError" || name === "ReferenceError") && code === undefined;
}

/** Whether a start came to rest having done a part of what another did, and nothing else. */
export function doesLess(run: OperatorRun, other: OperatorRun): boolean {
  if (!run.snapshots[0] || run.problem?.kind === "neverRests") return false;
  const [work, all] = [workOf(run), workOf(other)];
  return work.size < all.size && [...work].every((each) => all.has(each));
}

/** The outside methods that a run has called, and how many objects of each kind it has made. A name may be a digest. */
function workOf({ calls }: OperatorRun): Set<string> {
  const kinds = calls.flatMap(({ verb, kind, changed }) =>
    verb === "create" && changed && kind !== "Event" ? kind : [],
  );
  return new Set([
    ...calls.flatMap(({ outside }) => outside ?? []),
    ...kinds.sort().map((kind, index) => `${kind} ${index - kinds.indexOf(kind)}`),
  ]);
}

/** The ways in which an operator says, without an error, that it cannot go on. */
function complaintsIn({ calls, logs, snapshots: [snapshot] }: OperatorRun, guesses: readonly Guess[]): string[] {
  const states = (snapshot ? madeByUser(snapshot) : []).flatMap(({ status }) => {
    const conditions = getIn(status, ["conditions"]);
    return [
      ...["phase", "state", "ready", "error"].map((field) => [field, getIn(status, [field])]),
      ...(Array.isArray(conditions) ? conditions : []).map((each) =>
        ["type", "status", "reason"].map((field) => getIn(each, [field])),
      ),
    ];
  });
  const sought = calls.flatMap(({ verb, name }) =>
    verb === "get" && name && guesses.some(({ text }) => text === name) ? name : [],
  );
  const requeues = logs.flatMap((log) => log.reports()).flatMap(({ requeueAfterMs }) => requeueAfterMs ?? []);
  return [...states, ...sought, ...requeues].map((each) => JSON.stringify(each));
}
