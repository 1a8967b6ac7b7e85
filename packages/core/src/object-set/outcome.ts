import { DeploywrightError, describeRef, hasReason, type Ref } from "@deploywright/model";

/** What came of one object of a set: `Success`, or an `error`. */
export type ObjectOutcome<Success> = {
  ref: Ref;
  /** Its position in the list given. A pruned object has none. */
  index?: number;
} & ((Success & { error?: undefined }) | { action?: undefined; error: Error });

/** What came of a whole set. One object's failure does not stop the others, so check `ok`, or throw `error`. */
export type SetOutcome<Success> = {
  /** One per declared object, in the order of applying. One that another's failure held back has the reason `Skipped`. */
  results: ObjectOutcome<Success>[];
  /** One per object that pruning deletes, or failed to. A kind that could not be listed has the name `*`. */
  pruned: ObjectOutcome<Success>[];
  /** What pruning left alone, and why. */
  warnings: string[];
} & ({ ok: true; error?: undefined } | { ok: false; error: DeploywrightError });

const MOST_LISTED = 5;

export const PRUNING_SKIPPED = "Nothing was pruned, because an object failed";

const SKIPPED = "Skipped";

/** The error of an object that was never tried. */
export const skipped = (ref: Ref): DeploywrightError =>
  new DeploywrightError(SKIPPED, `${describeRef(ref)}: not applied, because another object failed`, {
    code: 424,
    retryable: true,
  });

export function summarizeSet<Success>(
  results: ObjectOutcome<Success>[],
  pruned: ObjectOutcome<Success>[],
  warnings: string[],
): SetOutcome<Success> {
  const all = [...results, ...pruned];
  const failures = all.flatMap(({ ref, error }) =>
    error === undefined || hasReason(error, SKIPPED) ? [] : [{ ref, error }],
  );
  if (failures.length === 0) return { ok: true, results, pruned, warnings };

  const errors = failures.map(({ error }) => error);
  const listed = failures.slice(0, MOST_LISTED).map(({ ref, error }) => {
    return error instanceof DeploywrightError ? error.message : `${describeRef(ref)}: ${error.message}`;
  });
  if (failures.length > MOST_LISTED) listed.push(`and ${failures.length - MOST_LISTED} more`);
  const first = errors[0] instanceof DeploywrightError ? errors[0] : undefined;
  const untried = all.filter(({ error }) => hasReason(error, SKIPPED)).length;
  const rest = untried > 0 ? `, ${untried} skipped` : "";
  const message = `${failures.length} of ${all.length} objects failed${rest}: ${listed.join(" | ")}`;
  const error = new DeploywrightError(first?.reason ?? "InternalError", message, {
    code: first?.code,
    retryable: errors.some((each) => !(each instanceof DeploywrightError) || each.retryable),
    cause: new AggregateError(errors),
  });
  return { ok: false, error, results, pruned, warnings };
}
