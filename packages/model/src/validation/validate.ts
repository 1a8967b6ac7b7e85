import type { Kind } from "../catalog/kind.js";
import { describeInput } from "../catalog/normalize.js";
import { servedKindOf } from "../catalog/registry.js";
import { DeploywrightError } from "../error/error.js";
import type { KubeObject } from "../object/object.js";
import { formatPath } from "../path/path.js";
import { pathOf } from "../schema/items.js";
import { childSchema, itemSchema, type Schema } from "../schema/schema.js";
import { Check, type Violation } from "./check.js";
import { validateMetadata } from "./metadata.js";

const MOST_LISTED = 5;

/** What the server would refuse in a normalised object. */
export function findViolations(object: KubeObject, kind: Kind): Violation[] {
  const violations: Violation[] = [];
  const check = new Check(violations);
  validateMetadata(object.metadata, kind, check.at("metadata"));
  kind.validate?.(object, check);
  return violations;
}

/** What the server would refuse in the step from `current`, which has its status, to `next`. */
export function findUpdateViolations(next: KubeObject, current: KubeObject, kind: Kind): Violation[] {
  const violations: Violation[] = [];
  kind.validateUpdate?.(next, current, new Check(violations), kind.schema);
  return violations;
}

/** A violation's field in our path syntax. */
export function fieldOf({ position }: Violation, object: KubeObject, kind: Kind): string {
  return formatPath(pathOf(position, object, kind.schema));
}

/** One error for all of an object's violations. Its `field` is that of the first. */
export function violationError(
  reason: "Invalid" | "Immutable",
  object: KubeObject,
  violations: readonly Violation[],
  nameField: (violation: Violation) => string,
  advice = "",
): DeploywrightError {
  const listed = violations.slice(0, MOST_LISTED).map((violation) => ({ field: nameField(violation), ...violation }));
  const more = violations.length > MOST_LISTED ? `; and ${violations.length - MOST_LISTED} more` : "";
  const problems = listed.map(({ field, message }) => `${field} ${message}`).join("; ");
  return new DeploywrightError(reason, `${describeInput(object)}: ${problems}${more}.${advice}`, {
    field: listed[0]?.field,
  });
}

/** Refuses what the server would, as it would: 422 Invalid, with its paths. Both objects come from `decodeAsServer`. */
export function assertValid(object: KubeObject, current?: KubeObject): void {
  const kind = servedKindOf(object.apiVersion, object.kind);
  const violations = [...findViolations(object, kind), ...(current ? findUpdateViolations(object, current, kind) : [])];
  if (violations.length > 0)
    throw violationError("Invalid", object, violations, (violation) => serverFieldOf(violation, kind.schema));
}

function serverFieldOf({ position, serverField }: Violation, schema: Schema): string {
  if (serverField !== undefined) return serverField;
  let text = "";
  for (const step of position) {
    text += typeof step === "number" || schema.type === "map" ? `[${step}]` : text === "" ? step : `.${step}`;
    schema = typeof step === "number" ? itemSchema(schema) : childSchema(schema, step);
  }
  return text;
}
