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
    const chosen = run.openings.filter(({ call: number, fault }) => {
      const call = calls[number - 1]!;
      const stage = stages[number - 1]!;
      const hasEffect = isWrite(call) || call.outside !== undefined;
      if (story.faults === "hurried")
        return fault === "crashAfter" && hasEffect && call.kind !== "Event" && stage === story.moves.length - 1;
      if (!hasEffect && isCoveredAtRead(fault, plan.wanted)) return false;
      const isOwn = story.faults === "all" && (stage > 0 || story.moves.length === 0) && call.kind !== "Event";
      const key = `${fault} ${signatures[number - 1]}`;
      if (story.faults === "none" || (!isOwn && this.tried.has(key))) return false;
      this.tried.add(key);
      return true;
    });
    return chosen.map((opening) => ({ ...opening, during: story.name }));
  }
}

/** A read changes nothing. So a crash at one is a crash at the write next to it, and its two errors are alike. */
function isCoveredAtRead(fault: Fault, wanted: readonly Fault[]): boolean {
  if (isCrash(fault)) return wanted.includes("crashBefore") && wanted.includes("crashAfter");
  return fault === "lostReply" && wanted.includes("serverError");
}

/** What each call does, and how many like it came before it since the last move. */
function signaturesOf({ calls, stages, outside }: OperatorRun): string[] {
  const counts = new Map<string, number>();
  return calls.map((call, index) => {
    const signature = whatItDoes(call) + (outside.argumentsOf.get(call) ?? "");
    const count = (counts.get(`${stages[index]} ${signature}`) ?? 0) + 1;
    counts.set(`${stages[index]} ${signature}`, count);
    return `${signature} ${Math.min(count, 2)}`;
  });
}

function whatItDoes(call: Call): string {
  if (call.kind === "Event") return `${call.verb} Event`;
  return `${nameCall(call)} ${[...new Set(call.changes.map(({ path }) => path.split(/[.[]/, 2).join(".")))].join()}`;
}
