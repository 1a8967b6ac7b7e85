// An object that exists, and that we did not make.
import {
  DeploywrightError,
  describeRef,
  printable,
  type KubeObject,
  type Writer,
  writersOf,
} from "@deploywright/model";
import { isRecordKey, RECORD_PREFIX } from "../record/record.js";
import type { Intent, Parts } from "./intent.js";
import type { PlanOptions, Tool } from "./options.js";
import { takeOverAdvice, toolOf } from "./take-over.js";

type Live = { readonly parts: Parts; readonly writers: readonly Writer[] };

function isOurs({ manager, owner }: Intent, { parts, writers }: Live): boolean {
  return (
    parts.records[RECORD_PREFIX + manager] !== undefined ||
    writers.some((writer) => writer.isUs) ||
    parts.owners.some(({ uid }) => uid === owner?.uid)
  );
}

export function checkAdoption(intent: Intent, live: Live): void {
  if (intent.options.adopt !== false || isOurs(intent, live)) return;
  const message = `${describeRef(intent.ref)} exists${writtenBy(live.writers)}, and has no record, managedFields entry or owner of ours. Use another name, or leave out adopt: false.`;
  throw new DeploywrightError("NotOwned", message);
}

/** What to say when a write makes a stranger's object ours. */
export function adoptionWarnings(intent: Intent, live: Live): string[] {
  if (isOurs(intent, live)) return [];
  const { writers, parts } = live;
  const strangers = writers.filter((writer) => !intent.options.takeOver?.includes(toolOf(writer) as Tool));
  const isExpected =
    strangers.length < writers.length || writers.length === 0 || Object.keys(parts.records).some(isRecordKey);
  if (intent.owner === undefined && isExpected) return [];
  const fate = intent.owner ? `, so it will be deleted with ${describeRef(intent.owner)}` : "";
  const adopted = `The object already exists${writtenBy(writers)}, and is adopted${fate}. To refuse that, pass adopt: false`;
  const advice = leftoverAdvice(intent.options, writers);
  return [advice ? `${adopted}. ${advice}` : adopted];
}

/** Names a tool whose fields stay although we do not declare them, as a sentence without its full stop. */
export function leftoverAdvice(options: PlanOptions, writers: readonly Writer[]): string | undefined {
  for (const writer of options.mode === "exclusive" ? [] : writers) {
    const tool = toolOf(writer);
    if (tool !== undefined && !options.takeOver?.includes(tool))
      return `What the manager ${printable(writer.manager)} applied stays unless you ${takeOverAdvice(tool)}`;
  }
  return undefined;
}

/** A server's refusal of an update, which what another tool left behind may have caused. Other errors stay as they are. */
export function withLeftoverAdvice(error: unknown, live: KubeObject | undefined, options: PlanOptions): unknown {
  if (!(error instanceof DeploywrightError) || error.reason !== "Invalid" || !error.causes?.length) return error;
  const advice = leftoverAdvice(options, writersOf(live?.metadata.managedFields, options.fieldManager ?? ""));
  if (advice === undefined) return error;
  const { code, retryable, field, causes } = error;
  const message = `${error.message}${error.message.endsWith(".") ? "" : "."} ${advice}.`;
  return new DeploywrightError("Invalid", message, { code, retryable, field, causes, cause: error });
}

function writtenBy(writers: readonly Writer[]): string {
  const names = [...new Set(writers.map(({ manager }) => printable(manager)))].slice(0, 3);
  return names.length > 0 ? ` (written by ${names.join(", ")})` : "";
}
