// What came of a set, for people and as JSON.
import { formatDiff, type Report, SET_LABEL_PREFIX } from "@deploywright/core";
import { catalogOrBuiltIn, DeploywrightError, describeRef, hasReason, kindIn } from "@deploywright/model";
import type { ObjectResult, SetResult } from "@deploywright/operations";
import { type Manifest, placeOf } from "../input/manifests.js";
import type { Color, Terminal } from "../output/terminal.js";
import { counted, inFlags, messageOf, withoutSubject } from "../output/wording.js";
import type { Session } from "./session.js";

const COLORS: Record<string, Color> = { none: "dim", create: "green", delete: "red" };

/** Prints one object's result as it comes. A new or deleted object is all change, so it gets only its heading. */
export function printResult(session: Session, result: ObjectResult, manifests: readonly Manifest[]): void {
  const { terminal, wantsJson } = session;
  if (result.error) return printFailure(session, result, manifests);
  const name = describeRef(result.ref);
  if (result.action === "update" || result.action === "recreate") {
    if (wantsJson) terminal.note(`${name}: ${result.action}`);
    else terminal.print(diffOf(terminal, result));
  } else {
    const text = `${name}: ${result.action === "none" ? "no changes" : result.action}`;
    terminal[wantsJson ? "note" : "line"](text, COLORS[result.action]);
  }
  printWarnings(terminal, result);
}

/** Without the warnings, which go to standard error. */
export const diffOf = (terminal: Terminal, result: ObjectResult & { error?: undefined }): string =>
  formatDiff({ ...result, warnings: [] }, { color: terminal.hasColor });

export function printWarnings(terminal: Terminal, result: ObjectResult): void {
  if (result.error) return;
  for (const warning of result.warnings) terminal.warning(`${describeRef(result.ref)}: ${inFlags(warning)}`);
}

/** Objects that were only held back are counted, and not listed. Nor are those that repeat an error, as the inventory's. */
export function printFailure({ terminal, told }: Session, result: ObjectResult, manifests: readonly Manifest[]): void {
  const { ref, index, error } = result;
  if (error === undefined || hasReason(error, "Skipped") || told.has(error)) return;
  told.add(error);
  const name = describeRef(ref);
  const manifest = manifests[index ?? -1];
  const whole = failureOf(error, manifests);
  const message = manifest ? (misspeltKind(error, manifest) ?? withoutSubject(whole, manifest.object)) : whole;
  const isOutage = error instanceof DeploywrightError && error.retryable;
  const place = manifest && !isOutage ? ` (${placeOf(manifest, fieldAtFault(error))})` : "";
  terminal.error(`${message.includes(name) ? message : `${name}: ${message}`}${place}`);
}

/** A server says only that it lacks the kind. In a built-in group, no CRD will help, and the model knows what was meant. */
function misspeltKind(error: Error, { object }: Manifest): string | undefined {
  if (!hasReason(error, "UnknownKind")) return undefined;
  const { unknown } = kindIn(catalogOrBuiltIn(undefined), object.apiVersion, object.kind);
  return unknown?.nearest && unknown.message;
}

const fieldAtFault = (error: Error): string | undefined =>
  error instanceof DeploywrightError ? (error.causes?.[0]?.field ?? error.field) : undefined;

const failureOf = (error: Error, manifests: readonly Manifest[]): string =>
  messageOf(error).replace(
    /at positions (\d+) and (\d+) of the set/,
    (_, ...at: string[]) => `at ${placeOf(manifests[Number(at[0])]!)} and ${placeOf(manifests[Number(at[1])]!)}`,
  );

/** Ends the output of a command that printed each result as it came. */
export function printSummary(session: Session, outcome: SetResult, manifests: readonly Manifest[]): void {
  const { terminal, wantsJson } = session;
  for (const warning of warningsOf(outcome)) terminal.warning(warning);
  if (wantsJson) terminal.json(asJson(outcome, manifests));
  else terminal.line(countsOf(outcome), "bold");
}

function warningsOf({ results, warnings }: SetResult): string[] {
  const leaving = results.filter((result) => !result.error && leavesItsSet(result)).length;
  const advice = `This takes ${counted(leaving, "object")} out of a set, beyond the reach of its --prune and delete. To prevent or undo that, apply with the set's --set NAME`;
  return [...warnings.map(inFlags), ...(leaving > 0 ? [advice] : [])];
}

/** As when --set is forgotten. */
function leavesItsSet({ changes }: Report): boolean {
  const labels = changes.filter(({ path }) => path.startsWith(`metadata.labels["${SET_LABEL_PREFIX}`));
  return labels.length > 0 && labels.every(({ after }) => after === undefined);
}

/** In the words of the last line of `formatDiff`. */
function countsOf({ results, pruned }: SetResult): string {
  const counts = new Map<string, number>();
  for (const { action, error } of [...results, ...pruned]) {
    const failure = hasReason(error, "Skipped") ? "skipped" : "failed";
    const label = action === "none" ? "unchanged" : (action ?? failure);
    counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  const isQuiet = [...counts.keys()].every((label) => label === "unchanged");
  return isQuiet ? "no changes" : [...counts].map(([label, count]) => `${label}: ${count}`).join(", ");
}

/** The library's result without the objects themselves, which hold Secrets' values. */
function asJson(outcome: SetResult, manifests: readonly Manifest[]): object {
  const { ok, results, pruned } = outcome;
  function entryOf(result: ObjectResult): object {
    const { ref, index } = result;
    const file = manifests[index ?? -1]?.file;
    if (result.error) {
      const { reason = "InternalError", field, causes } = result.error as Partial<DeploywrightError>;
      return { ref, file, error: { reason, message: failureOf(result.error, manifests), field, causes } };
    }
    const { action, changes, rollout, overridden } = result;
    return { ref, file, action, changes, rollout, overridden, warnings: result.warnings.map(inFlags) };
  }
  return { ok, results: results.map(entryOf), pruned: pruned.map(entryOf), warnings: warningsOf(outcome) };
}
