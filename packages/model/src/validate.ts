import type { Catalog } from "./catalog/catalog.js";
import type { Kind } from "./catalog/kind.js";
import { decodeAsKind, kindOfObject, readAsKind } from "./catalog/read.js";
import { findViolations, toViolation } from "./catalog/violations.js";
import { DeploywrightError } from "./error/error.js";
import type { Violation } from "./error/violation.js";
import { catalogOrBuiltIn } from "./kinds/catalog.js";
import type { KubeObject, ObjectInput } from "./object/object.js";

/** The server cuts a `generateName` to this length, and appends five characters. */
const LONGEST_NAME_PREFIX = 58;

/** What {@link validate} takes beyond the object. */
export type ValidateOptions = {
  /** The kinds that are known. Default: the built-in ones. */
  readonly catalog?: Catalog | undefined;
  /** The stored object, which makes it an update: immutable fields, transition rules and ratcheting then apply. */
  readonly previous?: ObjectInput | undefined;
};

/**
 * What the server would refuse in an object, with the server's paths and reasons. None means that no known rule fails.
 *
 * Guarantees: it takes the object as it would be sent, so defaults count and a pruned field is no violation. What the
 * server cannot decode, or a kind that cannot exist, is one violation whose reason is the error's, such as `BadRequest`.
 * Caveats: it knows neither admission nor what else the cluster holds. Of a custom kind without its CRD it checks only metadata.
 *
 * @throws for a bad option, such as a `previous` of another kind.
 * @example
 * validate(widget, { catalog }); // [{ field: "spec.size", reason: "FieldValueRequired", message: "is required" }]
 */
export function validate(object: ObjectInput, options: ValidateOptions = {}): Violation[] {
  const catalog = catalogOrBuiltIn(options.catalog);
  let kind: Kind;
  let sent: KubeObject;
  try {
    kind = kindOfObject(catalog, object, "BadRequest");
    if (kind.unknown) return [{ field: "", reason: "UnknownKind", message: kind.unknown.message }];
    sent = decodeAsKind(object, kind);
  } catch (error) {
    if (error instanceof DeploywrightError) return [{ field: "", reason: error.reason, message: error.message }];
    throw error;
  }
  const previous = options.previous == null ? undefined : readPrevious(options.previous, kind);
  const { metadata } = sent;
  if (!metadata.name && metadata.generateName && !previous)
    metadata.name = `${metadata.generateName.slice(0, LONGEST_NAME_PREFIX)}xxxxx`;
  if (kind.hasStatus) delete sent.status;
  if (kind.hasStatus && previous?.status !== undefined) sent.status = previous.status;
  return findViolations(sent, kind, previous).map((finding) => toViolation(finding, kind));
}

function readPrevious(previous: ObjectInput, kind: Kind): KubeObject {
  // An item of a typed list may lack its kind.
  if ((previous.kind ?? kind.kind) !== kind.kind) {
    const message = `The option previous is not a ${kind.kind}. Pass the same object, as it is stored.`;
    throw new DeploywrightError("Invalid", message, { field: "previous" });
  }
  return readAsKind(previous, kind, { keepAssigned: true, dropUnknown: true });
}
