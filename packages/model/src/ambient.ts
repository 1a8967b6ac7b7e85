// Lookups in the built-in catalog, for callers that are not yet passed one.
import { kindIn, servedKindIn } from "./catalog/catalog.js";
import type { Kind } from "./catalog/kind.js";
import { decodeAsKind, kindOfObject } from "./catalog/read.js";
import { assertValidAsKind } from "./catalog/violations.js";
import type { Reason } from "./error/error.js";
import { catalogOrBuiltIn } from "./kinds/catalog.js";
import type { KubeObject } from "./object/object.js";

export const kindOf = (apiVersion: string, kind: string): Kind => kindIn(catalogOrBuiltIn(undefined), apiVersion, kind);

export const servedKindOf = (apiVersion: string, kind: string): Kind =>
  servedKindIn(catalogOrBuiltIn(undefined), apiVersion, kind);

export const kindOfInput = (input: unknown, reason?: Reason): Kind =>
  kindOfObject(catalogOrBuiltIn(undefined), input, reason);

export function decodeAsServer(input: unknown, onUnknownField?: (path: string) => void): KubeObject {
  const kind = kindOfInput(input, "BadRequest");
  return decodeAsKind(input, kind.served ?? kind, onUnknownField);
}

export function assertValid(object: KubeObject, current?: KubeObject): void {
  assertValidAsKind(object, servedKindOf(object.apiVersion, object.kind), current);
}
