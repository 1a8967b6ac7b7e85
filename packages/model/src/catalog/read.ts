import { DeploywrightError, type Reason } from "../error/error.js";
import { getIn, isObject, type JsonObject } from "../object/json.js";
import { describeRef, type KubeObject } from "../object/object.js";
import { formatPath } from "../path/path.js";
import { pathOf } from "../schema/items.js";
import { DecodeError, readBySchema, type ReadOptions } from "../schema/read.js";
import type { StructSchema } from "../schema/schema.js";
import { type Catalog, kindIn } from "./catalog.js";
import type { Kind, KindName } from "./kind.js";

/** An object as messages name it, even a malformed one. */
export function describeInput(input: unknown): string {
  const [kind, namespace, name] = [["kind"], ["metadata", "namespace"], ["metadata", "name"]]
    .map((path) => getIn(input, path))
    .map((value) => (typeof value === "string" && value !== "" ? value : undefined));
  return describeRef({ kind: kind ?? "Object", namespace, name: name ?? "(no name)" });
}

/** An error about one field of an object. */
export function fieldError(reason: Reason, input: unknown, field: string, problem: string): DeploywrightError {
  return new DeploywrightError(reason, `${describeInput(input)}: ${field} ${problem}`, { field });
}

/** The kind of untrusted input. Throws unless it is an object that states one. */
export function kindOfObject(catalog: Catalog, input: unknown, reason: Reason = "Invalid"): Kind {
  assertStatesKind(input, reason);
  return kindIn(catalog, input.apiVersion, input.kind);
}

export function assertStatesKind(input: unknown, reason: Reason = "Invalid"): asserts input is KindName {
  if (!isObject(input)) {
    const found = input == null ? String(input) : Array.isArray(input) ? "a list" : `a ${typeof input}`;
    throw new DeploywrightError(
      reason,
      `Expected a Kubernetes object with apiVersion, kind and metadata, not ${found}`,
    );
  }
  const { apiVersion, kind } = input;
  if (typeof kind !== "string" || kind === "") throw fieldError(reason, input, "kind", "is required, as a string");
  if (typeof apiVersion !== "string" || apiVersion === "")
    throw fieldError(reason, input, "apiVersion", "is required, as a string");
}

/** A private copy of an object in its kind's normal form. A wrongly typed field is an error with the given reason. */
export function readAsKind(input: unknown, kind: Kind, options: ReadOptions, reason: Reason = "Invalid"): KubeObject {
  const object = readOrExplain(input, kind.schema, options, reason) as KubeObject;
  object.apiVersion = kind.apiVersion;
  object.kind = kind.kind;
  object.metadata ??= {} as KubeObject["metadata"];
  if (kind.namespaced === false) delete object.metadata.namespace;
  kind.afterRead?.(object);
  return object;
}

/** Reads by a schema, and words a value that does not fit it as an error with the given reason. */
export function readOrExplain(input: unknown, schema: StructSchema, options: ReadOptions, reason: Reason): JsonObject {
  try {
    return readBySchema(input, schema, options);
  } catch (thrown) {
    if (!(thrown instanceof DecodeError)) throw thrown;
    const field = formatPath(pathOf(thrown.position, input, schema));
    const message = `${describeInput(input)}: ${field}${field && (thrown.message.startsWith("must") ? " " : ": ")}${thrown.message}`;
    throw new DeploywrightError(thrown.error.code === 400 ? reason : thrown.error.reason, message, {
      field: field || undefined,
    });
  }
}

/** A request body as the server reads it: types checked (400), unknown fields dropped, defaults filled, status kept. */
export function decodeAsKind(input: unknown, kind: Kind, onUnknownField?: (path: string) => void): KubeObject {
  const onUnknown: ReadOptions["onUnknown"] = onUnknownField && ((position) => onUnknownField(formatPath(position)));
  return readAsKind(input, kind, { keepAssigned: true, dropUnknown: true, onUnknown }, "BadRequest");
}
