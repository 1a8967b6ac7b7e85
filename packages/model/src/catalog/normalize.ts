import { DeploywrightError, type Reason } from "../error/error.js";
import { POD_TYPES } from "../kinds/pod-template/defaults.js";
import type { PodTemplate } from "../kinds/pod-template/pod.js";
import { getIn, isObject, type JsonObject, setOwn } from "../object/json.js";
import { describeRef, type KubeObject, type ObjectInput, type Stored } from "../object/object.js";
import { formatPath } from "../path/path.js";
import { compileType } from "../schema/compile.js";
import { pathOf } from "../schema/items.js";
import { Misfit, readBySchema, type ReadOptions } from "../schema/read.js";
import type { StructSchema } from "../schema/schema.js";
import type { Kind } from "./kind.js";
import { kindOf, servedKindOf } from "./registry.js";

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
export function kindOfInput(input: unknown, reason: Reason = "Invalid"): Kind {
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
  return kindOf(apiVersion, kind);
}

/** A private copy of an object in its kind's normal form. A wrongly typed field is an error with the given reason. */
export function readAsKind(input: unknown, kind: Kind, options: ReadOptions, reason: Reason = "Invalid"): KubeObject {
  const object = readOrExplain(input, kind.schema, options, reason) as KubeObject;
  object.apiVersion = kind.apiVersion;
  object.kind = kind.kind;
  object.metadata ??= {} as KubeObject["metadata"];
  if (kind.namespaced === false) delete object.metadata.namespace;
  kind.declare?.(object);
  return object;
}

function readOrExplain(input: unknown, schema: StructSchema, options: ReadOptions, reason: Reason): JsonObject {
  try {
    return readBySchema(input, schema, options);
  } catch (thrown) {
    if (!(thrown instanceof Misfit)) throw thrown;
    const field = formatPath(pathOf(thrown.position, input, schema));
    const message = `${describeInput(input)}: ${field}${field && (thrown.message.startsWith("must") ? " " : ": ")}${thrown.message}`;
    throw new DeploywrightError(thrown.error.code === 400 ? reason : thrown.error.reason, message, {
      field: field || undefined,
    });
  }
}

/**
 * The object as the server would store it: defaults filled in, zeros and nulls dropped, quantities canonical.
 * Status and the metadata that the server assigns are left out. A field that is unknown, or wrongly typed, stays as it is.
 *
 * @throws only for what is no Kubernetes object at all: no kind, cyclic, or past the limits.
 */
export function normalize<T extends ObjectInput>(object: T): Stored<T> {
  const kind = kindOfInput(object);
  const misfits: [JsonObject, string, unknown][] = [];
  const normal = readAsKind(object, kind, { onMisfit: (...misfit) => misfits.push(misfit) });
  kind.assume?.(normal);
  for (const [parent, key, value] of misfits) setOwn(parent, key, value);
  return normal as Stored<T>;
}

/** A request body as the server reads it: types checked (400), unknown fields dropped, defaults filled, status kept. */
export function decodeAsServer(input: unknown, onUnknownField?: (path: string) => void): KubeObject {
  const onUnknown: ReadOptions["onUnknown"] = onUnknownField && ((position) => onUnknownField(formatPath(position)));
  const { kind } = kindOfInput(input, "BadRequest");
  return readAsKind(
    input,
    servedKindOf((input as KubeObject).apiVersion, kind),
    { keepAssigned: true, dropUnknown: true, onUnknown },
    "BadRequest",
  );
}

let templateSchema: StructSchema | undefined;

/** The schema of a pod template, for `equalBySchema`. */
export function podTemplateSchema(): StructSchema {
  return (templateSchema ??= compileType("PodTemplateSpec", POD_TYPES));
}

/** A pod template as the server would store it. Throws for a wrongly typed field. */
export function normalizePodTemplate(
  template: unknown,
  options: Pick<ReadOptions, "dropUnknown" | "withoutDefaults"> = {},
): PodTemplate {
  return readOrExplain(template, podTemplateSchema(), options, "Invalid") as PodTemplate;
}
