import {
  getIn,
  isObject,
  type KubeObject,
  type ObjectInput,
  OptionChecker,
  type Ref,
  toWire,
} from "@deploywright/model";
import {
  assertNoDryRun,
  assertTarget,
  type DeleteOptions,
  DIRECT_FIELD_MANAGER,
  type DryRunResult,
  type PatchOptions,
  type PatchType,
  type WriteOptions,
} from "@deploywright/operations";
import type { Api } from "./api.js";
import { homePath, objectPath, queryString } from "./paths.js";

const CONTENT_TYPES: Readonly<Record<PatchType, string>> = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  strategic: "application/strategic-merge-patch+json",
  // JSON is YAML.
  apply: "application/apply-patch+yaml",
};

const check = new OptionChecker("The argument");

type WriteKind = { verb: "create" | "update"; subresource?: "status"; isDryRun?: boolean };

/** Sends a whole object. */
export async function write(
  api: Api,
  { verb, subresource, isDryRun }: WriteKind,
  input: ObjectInput,
  options: WriteOptions = {},
): Promise<DryRunResult> {
  if (!isDryRun) assertNoDryRun(options);
  const { fieldManager, signal } = options;
  const object = toWire(input) as KubeObject;
  assertTarget(object);
  const { namespace, ...metadata } = isObject(object.metadata) ? object.metadata : { name: undefined, namespace: "" };
  const target = { apiVersion: object.apiVersion, kind: object.kind, namespace, name: metadata.name };
  const query = queryString({ fieldManager, dryRun: isDryRun ? "All" : undefined });
  const operation = { verb, target, signal, subresource, isWrite: !isDryRun, about: object };
  const { body, warnings } = await api.call(operation, (resource) => ({
    method: verb === "create" ? "POST" : "PUT",
    path: (verb === "create" ? homePath(resource, namespace) : objectPath(resource, target, subresource)) + query,
    body: resource.namespaced ? object : { ...object, metadata },
  }));
  return { object: body as KubeObject, warnings };
}

export async function dryRun(
  api: Api,
  verb: "create" | "update",
  input: ObjectInput,
  options?: WriteOptions,
): Promise<DryRunResult> {
  if (verb !== "create" && verb !== "update") throw check.error("verb", 'must be "create" or "update"');
  return write(api, { verb, isDryRun: true }, input, options);
}

export async function patch(api: Api, ref: Ref, input: object, options: PatchOptions): Promise<KubeObject> {
  assertNoDryRun(options);
  const { type, fieldManager, force, subresource, signal } = options ?? {};
  if (!Object.hasOwn(CONTENT_TYPES, type)) throw check.error("type", 'must be "merge", "json", "strategic" or "apply"');
  if (![undefined, "status", "scale"].includes(subresource))
    throw check.error("subresource", 'must be "status" or "scale"');
  if (type === "json" ? !Array.isArray(input) : !isObject(input)) {
    throw check.error("body", `of a ${type} patch must be ${type === "json" ? "a list of operations" : "an object"}`);
  }
  assertTarget(ref);
  const sent = toWire(input);
  // The server demands a manager of an apply, and refuses even `force=false` on any other patch.
  const query = queryString({ fieldManager: fieldManager || DIRECT_FIELD_MANAGER, force: force ? true : undefined });
  const operation = {
    verb: "patch",
    target: ref,
    signal,
    subresource,
    isWrite: true,
    about: objectIn(ref, sent),
  } as const;
  const { body } = await api.call(operation, (resource) => ({
    method: "PATCH",
    path: objectPath(resource, ref, subresource) + query,
    contentType: CONTENT_TYPES[type],
    body: sent,
  }));
  return body as KubeObject;
}

/** A patch as an object of its kind, in which a Secret's values can be found. */
function objectIn({ apiVersion, kind }: Ref, body: object): object {
  if (!Array.isArray(body)) return { ...body, apiVersion, kind };
  const values = body
    .filter((operation) => !String(getIn(operation, ["path"])).startsWith("/metadata"))
    .map((operation) => getIn(operation, ["value"]));
  return { apiVersion, kind, data: values, stringData: values };
}

export async function remove(api: Api, ref: Ref, options: DeleteOptions = {}): Promise<void> {
  assertNoDryRun(options);
  const { uid, resourceVersion, propagation, signal } = options;
  const preconditions = uid === undefined && resourceVersion === undefined ? undefined : { uid, resourceVersion };
  const body = { apiVersion: "v1", kind: "DeleteOptions", preconditions, propagationPolicy: propagation };
  const operation = { verb: "delete", target: ref, signal, isWrite: true } as const;
  await api.call(operation, (resource) => ({ method: "DELETE", path: objectPath(resource, ref), body }));
}
