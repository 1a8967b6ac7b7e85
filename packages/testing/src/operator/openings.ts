import { type Call, type Fault, isWrite, nameCall } from "../calls/call.js";
import { isCrash } from "../convergence/run.js";
import type { PlannedFault } from "../convergence/scenario.js";
import type { OperatorRun } from "./operator-run.js";

/** Chooses the faults of each story, so that a call that many stories share is not tried in each. */
export class Openings {
  private readonly tried = new Set<string>();

  /** Takes a story's run without faults. */
  choose(run: OperatorRun): PlannedFault[] {
    const { story, calls, stages, plan } = run;
    const signatures = signaturesOf(run);
    const lastChanges = new Map(
      calls.flatMap((call, index) => (call.changed && call.kind !== "Event" ? [[stages[index], call] as const] : [])),
    );
    const chosen = run.openings.filter(({ call: number, fault }) => {
      const call = calls[number - 1]!;
      const stage = stages[number - 1]!;
      const { signature, isRepeat } = signatures[number - 1]!;
      // Nothing is decided by an Event, so to the operator its write is no more than a read.
      const hasEffect = (isWrite(call) && call.kind !== "Event") || call.outside !== undefined;
      if (story.faults === "hurried") {
        const isNews = hasEffect && !(isRepeat && call.outside !== undefined);
        return fault === "crashAfter" && isNews && stage === story.moves.length - 1;
      }
      if (!hasEffect && isCoveredAtRead(fault, plan.wanted)) return false;
      const isOwn = story.faults === "all" && (stage > 0 || story.moves.length === 0) && call.kind !== "Event";
      // An error that is swallowed does no harm while a later write wakes the operator again.
      const isLast = fault === "serverError" && lastChanges.get(stage) === call;
      // Nor does a failed read that is taken for "not found", while there is nothing to find.
      const isReread = call.verb === "get" && story.moves[stage - 1]?.how === "restart";
      const key = `${fault} ${isRepeat} ${isLast} ${isReread} ${signature}`;
      if (story.faults === "none" || (!isOwn && this.tried.has(key))) return false;
      this.tried.add(key);
      return true;
    });
    return chosen.map((opening) => ({ ...opening, during: story.name }));
  }
}

/** A read changes nothing. So a crash at one is a crash at the write next to it, and its two errors are alike. */
function isCoveredAtRead(fault: Fault, wanted: readonly Fault[]): boolean {
  if (isCrash(fault) || fault === "staleRead") return wanted.includes("crashBefore") && wanted.includes("crashAfter");
  return fault === "lostReply" && wanted.includes("serverError");
}

/** What each call does, and whether one like it came before it since the last move. */
function signaturesOf({ story, calls, stages, outside }: OperatorRun): { signature: string; isRepeat: boolean }[] {
  const seen = new Set<string>();
  return calls.map((call, index) => {
    const stage = stages[index]!;
    const isRepair = story.moves[stage - 1]?.expects?.type === "restored";
    const signature = whatItDoes(call, isRepair) + (outside.argumentsOf.get(call) ?? "");
    const isRepeat = seen.has(`${stage} ${signature}`);
    seen.add(`${stage} ${signature}`);
    return { signature, isRepeat };
  });
}

function whatItDoes(call: Call, isRepair: boolean): string {
  if (call.kind === "Event") return `${call.verb} Event`;
  // What a repair deletes may hardly have existed, so that says nothing of the same delete after a change of the spec.
  if (isRepair && call.verb === "delete") return `${nameCall(call)} repair`;
  // Whichever field of a child was edited, the same write puts it back. A status says something else each time.
  if (isRepair && call.changes.length > 0 && !call.changes.some(({ path }) => path.startsWith("status")))
    return `${nameCall(call)} repair`;
  return `${nameCall(call)} ${[...new Set(call.changes.map(({ path }) => path.split(/[.[]/, 2).join(".")))].join()}`;
}
