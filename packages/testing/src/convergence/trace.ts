import { RECORD_PREFIX } from "@deploywright/core";
import { type Call, describeCall, describeFault, nameCall } from "../calls/call.js";
import type { ConvergenceFailure, ConvergenceResult, PlannedFault } from "./scenario.js";

/** A remark, or a call with its number. */
export type TraceEntry = string | { number: number; call: Call };

/** Lines that a long trace keeps around each fault, and at each end. */
const CONTEXT = 15;
const SHOWN_FAILURES = 10;

export function formatTrace(entries: readonly TraceEntry[]): string {
  const faulty = entries.flatMap((entry, index) => (typeof entry !== "string" && entry.call.fault ? [index] : []));
  const isKept = (index: number): boolean =>
    [0, ...faulty, entries.length - 1].some((anchor) => Math.abs(index - anchor) <= CONTEXT);
  return entries
    .flatMap((entry, index) => (isKept(index) ? [formatEntry(entry)] : isKept(index - 1) ? ["  …"] : []))
    .join("\n");
}

function formatEntry(entry: TraceEntry): string {
  if (typeof entry === "string") return entry;
  const { number, call } = entry;
  // The planner's record changes with every declared field, and would crowd them out.
  const fields = call.changes.filter(({ path }) => !path.includes(RECORD_PREFIX));
  const changes = fields.length > 0 ? fields : call.changes;
  const text = call.fault === "crashBefore" ? nameCall(call) : describeCall({ ...call, changes });
  return `${String(number).padStart(5)}  ${text}${call.fault ? `  <-- ${call.fault}` : ""}`;
}

/** `With a crash after call 2 (create Secret default/db)` */
export function describeFaults(faults: readonly PlannedFault[], calls: readonly Call[]): string {
  const parts = faults.map(
    ({ call, fault, during }) =>
      `${during && fault === "staleRead" ? "a restart with caches that lack" : describeFault(fault)} call ${call}${calls[call - 1] ? ` (${nameCall(calls[call - 1]!)})` : ""}`,
  );
  return parts.length > 0 ? `With ${parts.join(" and ")}` : "Without any fault";
}

/** A result for people: the first failure with its trace and how to replay it, then a line for each of the next. */
export function formatConvergence({ runs, failures, skipped }: ConvergenceResult): string {
  const [first, ...others] = failures;
  const count = `${runs} ${runs === 1 ? "run" : "runs"}`;
  if (!first) return `No failure in ${count}${skipped > 0 ? `; ${skipped} pairs were not tried` : ""}.`;
  const brief = ({ kind, faults, calls }: ConvergenceFailure): string => `  ${describeFaults(faults, calls)}: ${kind}`;
  const more = others.length > SHOWN_FAILURES ? [`  and ${others.length - SHOWN_FAILURES} more`] : [];
  return [
    `${failures.length} of ${count} failed.`,
    first.message,
    first.trace,
    ...(first.faults.length > 0 ? [`To run only this one, add replay: ${JSON.stringify(first.faults)}`] : []),
    ...(first.faults.length === 0 && runs > 1
      ? ["To repeat it, run the check again. With replay: [], it tries no faults."]
      : []),
    ...(others.length > 0 ? [["Also:", ...others.slice(0, SHOWN_FAILURES).map(brief), ...more].join("\n")] : []),
  ].join("\n\n");
}
