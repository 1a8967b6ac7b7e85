// An object that exists, and that we did not make.
import { DeploywrightError, describeRef, printable, type Writer } from "@deploywright/model";
import { isRecordKey, RECORD_PREFIX } from "../record/record.js";
import type { Intent, Parts } from "./intent.js";
import type { Tool } from "./options.js";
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
  const advice = leftoverAdvice(intent, writers);
  return [advice ? `${adopted}. ${advice}` : adopted];
}

/** Names a tool whose fields stay although we do not declare them, as a sentence without its full stop. */
export function leftoverAdvice({ shared, options }: Intent, writers: readonly Writer[]): string | undefined {
  for (const writer of shared ? writers : []) {
    const tool = toolOf(writer);
    if (tool !== undefined && !options.takeOver?.includes(tool))
      return `What the manager ${printable(writer.manager)} applied stays unless you ${takeOverAdvice(tool)}`;
  }
  return undefined;
}

function writtenBy(writers: readonly Writer[]): string {
  const names = [...new Set(writers.map(({ manager }) => printable(manager)))].slice(0, 3);
  return names.length > 0 ? ` (written by ${names.join(", ")})` : "";
}
