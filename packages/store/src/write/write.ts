import { clone, formatTime, type Kind, type KubeObject, serverRulesOf } from "@deploywright/model";
import { DIRECT_FIELD_MANAGER } from "@deploywright/operations";
import type { WriteRequest } from "../context/request.js";
import { refusal, type Store } from "../context/store.js";
import type { Author } from "../managed-fields/owners.js";
import type { Target } from "../storage/target.js";

const MANAGER = /^\P{C}{1,128}$/u;
const FIELD_VALIDATIONS = ["Ignore", "Warn", "Strict"];

/** One attempt at a create, update or patch: what each of the pipeline's steps is given. */
export type Write = Target & {
  readonly store: Store;
  readonly request: WriteRequest;
  readonly author: Author;
  /** The stored object, as the request's version shows it. */
  readonly current: KubeObject | undefined;
};

export function assertOptions({ subject }: Target, request: WriteRequest): void {
  const { fieldManager, fieldValidation } = request;
  if (fieldManager && !(typeof fieldManager === "string" && MANAGER.test(fieldManager))) {
    throw refusal("Invalid", subject, "must be at most 128 printable characters", "fieldManager");
  }
  if (fieldValidation && !FIELD_VALIDATIONS.includes(fieldValidation)) {
    throw refusal("Invalid", subject, "must be Ignore, Warn or Strict", "fieldValidation");
  }
}

export function authorOf({ clock }: Store, { fieldManager, subresource }: WriteRequest): Author {
  return { manager: fieldManager || DIRECT_FIELD_MANAGER, time: formatTime(clock.now()), subresource };
}

/** The paths that a write cannot change, and that its manager is therefore not credited with. */
export function ignoredPaths(kind: Kind, { subresource }: WriteRequest): string[][] {
  if (subresource !== "status") return kind.hasStatus ? [["status"]] : [];
  return [["spec"], ...(serverRulesOf(kind).statusIgnores ?? []).map((field) => ["metadata", field])];
}

/** Gives `target` a copy of the field that `source` has, or none. */
export function keep<T extends object>(target: T, source: T | undefined, field: keyof T): void {
  if (source?.[field] === undefined) delete target[field];
  else target[field] = clone(source[field]);
}
