// The step that turns a request's body into the object that the caller wants, with its managedFields.
import {
  clone,
  DeploywrightError,
  emptyStatusOf,
  getIn,
  isObject,
  type JsonObject,
  type Kind,
  type KubeObject,
  quote,
  serverRulesOf,
  toWire,
} from "@deploywright/model";
import { aboutTarget } from "@deploywright/operations";
import type { PatchRequest, WriteRequest } from "../context/request.js";
import { describe, refusal, type Store } from "../context/store.js";
import { applyConfig } from "../managed-fields/apply.js";
import { trackFields } from "../managed-fields/track.js";
import { readApplyConfig } from "../patch/apply-config.js";
import { jsonPatch, readOperations } from "../patch/json-patch.js";
import { mergePatch } from "../patch/merge-patch.js";
import { strategicPatch } from "../patch/strategic-patch.js";
import { scaleKind, scaleToEdit, withScale } from "../read/scale.js";
import type { Target } from "../storage/target.js";
import { decodedIfPossible } from "../storage/versions.js";
import { decode, type Decoded } from "./decode.js";
import { droppedNulls } from "./nulls.js";
import { ignoredPaths, keep, type Write } from "./write.js";

/** A request's body, read once. For each attempt it gives a new object, made from the one that the request is about. */
export type Body = (view: KubeObject | undefined, write: Write) => Decoded;

export const isApply = (request: WriteRequest): boolean => request.verb === "patch" && request.type === "apply";

const viewKindOf = (kind: Kind, { subresource }: WriteRequest): Kind => (subresource === "scale" ? scaleKind() : kind);

export function readBody(store: Store, target: Target, request: WriteRequest): Body {
  const kind = viewKindOf(target.kind, request);
  if (request.verb === "patch") return about(target, () => readPatch(store, target, request, kind));
  const { object, statesLabels } = decode(store, request.body, kind, request);
  return () => ({ object: clone(object), statesLabels });
}

function readPatch(store: Store, target: Target, request: PatchRequest, kind: Kind): Body {
  const { type, force = false } = request;
  if (force && type !== "apply") throw new DeploywrightError("Invalid", "force is only for apply", { field: "force" });
  const body = toWire(request.body);
  const patching =
    (patch: (view: KubeObject) => unknown): Body =>
    (view) => {
      const patched = about(target, () => patch(view!));
      return decodePatched(store, target, patched, kind, request);
    };
  if (type === "json") {
    const operations = readOperations(body);
    return patching((view) => jsonPatch(view, operations));
  }
  if (type !== "merge" && type !== "apply" && (type !== "strategic" || target.kind.isCustom)) {
    const types = target.kind.isCustom ? "merge, json or apply for a custom kind" : "merge, json, strategic or apply";
    const message = `a patch's type must be ${types}, not ${quote(String(type))}`;
    throw new DeploywrightError("UnsupportedMediaType", message, { code: 415, field: "type" });
  }
  if (!isObject(body)) throw new DeploywrightError("BadRequest", `the body of a ${type} patch must be an object`);
  if (type === "merge") return patching((view) => mergePatch(view, body));
  if (type === "strategic") return patching((view) => strategicPatch(view, body, kind.schema));

  const config = readApplyConfig(body, kind);
  const ignored = ignoredPaths(kind, request);
  return (view, { author }) => {
    const applied = applyConfig(view, config, kind, { ...author, force, ignored });
    let decoded: Decoded;
    try {
      decoded = decode(store, applied, kind, request);
    } catch (error) {
      throw recast(error, "InternalError");
    }
    if (kind.isCustom) assertNoNull(applied, decoded.object, kind, request);
    return decoded;
  };
}

/** Other writes drop a null that a CRD does not allow. An apply is refused, even if it made the null by emptying a field. */
function assertNoNull(applied: KubeObject, decoded: KubeObject, kind: Kind, { subresource }: WriteRequest): void {
  const isWritten = (field: string): boolean =>
    field !== "metadata" && (!kind.hasStatus || (field === "status") === (subresource === "status"));
  const [path] = Object.keys(applied)
    .filter(isWritten)
    .flatMap((field) => droppedNulls(applied[field], getIn(decoded, [field]), field));
  if (path === undefined) return;
  throw refusal("Invalid", decoded, "would be null, which its schema does not allow. Apply a value for it.", path);
}

/** What would be a BadRequest in a whole object is Invalid in the result of a patch. */
function decodePatched(
  store: Store,
  { subject }: Target,
  patched: unknown,
  kind: Kind,
  request: WriteRequest,
): Decoded {
  for (const field of ["apiVersion", "kind"] as const) {
    const value = getIn(patched, [field]);
    if (value === kind[field] || (value === undefined && !kind.isCustom)) continue;
    throw refusal("Invalid", subject, "cannot be changed", field);
  }
  try {
    return decode(store, patched, kind, request);
  } catch (error) {
    throw recast(error, "Invalid");
  }
}

function recast(error: unknown, reason: "Invalid" | "InternalError"): unknown {
  if (!(error instanceof DeploywrightError) || error.reason !== "BadRequest") return error;
  const { message, field } = error;
  const causes = reason === "Invalid" ? [{ field: "patch", reason: "FieldValueInvalid", message }] : undefined;
  return new DeploywrightError(reason, message, { field, causes, retryable: false });
}

function about<T>({ subject }: Target, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof DeploywrightError ? aboutTarget(subject, error) : error;
  }
}

export function produce(write: Write, body: Body): Decoded {
  const { request, current, author } = write;
  const kind = viewKindOf(write.kind, request);
  const paths = request.subresource === "scale" ? write.kind.scale : undefined;
  const view = current && paths ? scaleToEdit(current, paths) : current;
  const { object, statesLabels } = body(view, write);
  checkIdentity(write, object);
  if (current) checkPreconditions(write, object, current);
  else if (request.verb !== "create") {
    if (object.metadata.uid) throw refusal("Conflict", write.subject, "the object with that uid has been deleted");
    delete object.metadata.resourceVersion;
  }

  if (request.subresource === "status") object.status ??= emptyStatusOf(kind);
  for (const path of ignoredPaths(kind, request)) {
    const parentIn = (from: KubeObject | undefined): JsonObject => getIn(from, path.slice(0, -1)) as JsonObject;
    keep(parentIn(object), parentIn(view), path.at(-1)!);
  }
  if (!isApply(request)) object.metadata.managedFields = trackFields(view, object, kind, author);
  if (!current || !paths) return { object, statesLabels };
  const scaled = withScale(current, object, paths);
  // The count may have made a parent that has defaults.
  return { object: write.kind.isCustom ? decodedIfPossible(scaled, write.kind) : scaled, statesLabels };
}

/** The object must be the one that the request names. It takes the request's namespace if it states none. */
function checkIdentity({ subject, request }: Write, { metadata }: KubeObject): void {
  const isNamed = request.verb !== "create";
  for (const field of isNamed ? (["namespace", "name"] as const) : (["namespace"] as const)) {
    if (metadata[field] === subject[field] || (field === "namespace" && !(metadata.namespace && subject.namespace)))
      continue;
    const message = `${describe(subject)}: metadata.${field} must be ${quote(subject[field]!)}, as in the request`;
    throw new DeploywrightError("BadRequest", message, { field: `metadata.${field}` });
  }
  if (subject.namespace) metadata.namespace = subject.namespace;
  else delete metadata.namespace;
}

function checkPreconditions({ subject, kind, request }: Write, sent: KubeObject, current: KubeObject): void {
  const { uid, resourceVersion } = sent.metadata;
  if (uid && uid !== current.metadata.uid && (request.verb !== "patch" || request.subresource === "scale")) {
    throw refusal("Conflict", subject, "the object with that uid has been replaced by another. Read it again.");
  }
  if (!resourceVersion || resourceVersion === "0") {
    if (serverRulesOf(kind).needsResourceVersion && request.subresource !== "scale") {
      const problem = "must be set to update this kind. Read the object first.";
      throw refusal("Invalid", subject, problem, "metadata.resourceVersion");
    }
  } else if (resourceVersion !== current.metadata.resourceVersion) {
    throw refusal("Conflict", subject, "it has been modified since it was read. Read it again, and redo the change.");
  }
  if (uid && uid !== current.metadata.uid) throw refusal("Invalid", subject, "cannot be changed", "metadata.uid");
}
