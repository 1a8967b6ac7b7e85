import { DeploywrightError } from "../error/error.js";
import type { Violation } from "../error/violation.js";
import type { KubeObject } from "../object/object.js";
import { formatPath } from "../path/path.js";
import { pathOf } from "../schema/items.js";
import { childSchema, itemSchema, type Schema } from "../schema/schema.js";
import { Check, type Finding, NO_FIELD } from "../validation/check.js";
import { validateMetadata } from "../validation/metadata.js";
import type { Kind } from "./kind.js";
import { describeInput } from "./read.js";

const MOST_LISTED = 5;

/**
 * All that the server would refuse in a normalised object. `previous`, which has its status, makes it an update: a
 * custom resource's unchanged faults then pass, and the findings include those of {@link findUpdateViolations}.
 */
export function findViolations(object: KubeObject, kind: Kind, previous?: KubeObject): Finding[] {
  const findings: Finding[] = [];
  const check = new Check(findings);
  validateMetadata(object.metadata, check.at("metadata"), kind.nameProblem);
  kind.validate?.(object, check, previous);
  if (previous) kind.validateUpdate?.(object, previous, check, kind.schema);
  return findings;
}

/** What the server would refuse only because of the step from `current`, which has its status, to `next`. */
export function findUpdateViolations(next: KubeObject, current: KubeObject, kind: Kind): Finding[] {
  // A CRD's transition rules run in the one walk with its other rules.
  if (kind.origin === "crd") return findViolations(next, kind, current).filter(({ immutable }) => immutable);
  const findings: Finding[] = [];
  kind.validateUpdate?.(next, current, new Check(findings), kind.schema);
  return findings;
}

/** A finding as the server reports it. */
export function toViolation(finding: Finding, kind: Kind): Violation {
  return { field: serverFieldOf(finding, kind.schema), reason: finding.reason, message: finding.message };
}

/** One error for all of an object's findings. Its message and `field` have our paths, and its `causes` the server's. */
export function violationError(
  reason: "Invalid" | "Immutable",
  object: KubeObject,
  kind: Kind,
  findings: readonly Finding[],
  advice = "",
): DeploywrightError {
  const fieldOf = ({ position }: Finding): string => formatPath(pathOf(position, object, kind.schema));
  const causes = findings.map((finding) => toViolation(finding, kind));
  return wordFindings(reason, object, findings, fieldOf, { causes, advice });
}

/** Refuses what the server would, as it would: 422 Invalid, with its paths. Both objects come from `decodeAsKind`. */
export function assertValidAsKind(object: KubeObject, kind: Kind, current?: KubeObject): void {
  const findings = findViolations(object, kind, current);
  if (findings.length === 0) return;
  const causes = findings.map((finding) => toViolation(finding, kind));
  const fieldOf = (finding: Finding): string =>
    finding.serverField === NO_FIELD ? formatPath(finding.position) : serverFieldOf(finding, kind.schema);
  throw wordFindings("Invalid", object, findings, fieldOf, { causes });
}

/** The one place where findings become a sentence. */
export function wordFindings(
  reason: "Invalid" | "Immutable",
  object: unknown,
  findings: readonly Finding[],
  fieldOf: (finding: Finding) => string,
  { causes, advice = "" }: { readonly causes: readonly Violation[]; readonly advice?: string },
): DeploywrightError {
  const listed = findings.slice(0, MOST_LISTED).map((finding) => ({ field: fieldOf(finding), ...finding }));
  const more = findings.length > MOST_LISTED ? `; and ${findings.length - MOST_LISTED} more` : "";
  const problems = listed
    .map(({ field, message, isSentence }) => `${field}${field && (isSentence ? ": " : " ")}${message}`)
    .join("; ");
  return new DeploywrightError(reason, `${describeInput(object)}: ${problems}${more}.${advice}`, {
    field: listed[0]?.field || undefined,
    causes,
  });
}

function serverFieldOf({ position, serverField }: Finding, schema: Schema): string {
  if (serverField !== undefined) return serverField;
  let text = "";
  for (const step of position) {
    text += typeof step === "number" || schema.type === "map" ? `[${step}]` : text === "" ? step : `.${step}`;
    schema = typeof step === "number" ? itemSchema(schema) : childSchema(schema, step);
  }
  return text || NO_FIELD;
}
