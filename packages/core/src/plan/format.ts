import { DeploywrightError, printable } from "@deploywright/model";
import type { Change, Report } from "./report.js";

const LONG = 100;
const CONTEXT = 30;

/** A plan as a diff for people: a heading, then a line per change. Users' text cannot add a line. */
export function formatPlan(report: Report): string {
  const { changes, overridden, warnings } = report;
  if (!Array.isArray(changes))
    throw new DeploywrightError("Invalid", "formatPlan takes a report. Pass the result of plan through unwrap first.");
  const lines = [
    headingOf(report),
    ...changes.map((change) => `  ${formatChange(change)}`),
    ...overridden.map((path) => `  = ${path}: rewritten or dropped by the cluster`),
    ...warnings.map((warning) => `  ! ${warning}`),
  ];
  return lines.map(printable).join("\n");
}

/** What a plan does, in a few words. */
export function headingOf({ action, changes, rollout }: Report): string {
  if (action === "none") return "no changes";
  if (rollout) return `${action} (rolls the pods)`;
  return action === "update" && changes.length === 0 ? "update (only the record of what we manage)" : action;
}

function formatChange({ path, before, after }: Change): string {
  if (before === undefined) return `+ ${path}: ${JSON.stringify(after)}`;
  if (after === undefined) return `- ${path}: ${JSON.stringify(before)}`;
  return `~ ${path}: ${aroundTheDifference(JSON.stringify(before), JSON.stringify(after)).join(" -> ")}`;
}

/** One changed line in a long file shows with a little of its surroundings, not with the whole file twice. */
function aroundTheDifference(before: string, after: string): string[] {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (end < shorter - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  const [head = 0, tail = 0] = [start, end].map((common) => (common > LONG ? common - CONTEXT : 0));
  return [before, after].map((text) => `${head ? "…" : ""}${text.slice(head, text.length - tail)}${tail ? "…" : ""}`);
}
