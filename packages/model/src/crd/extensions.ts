// What Kubernetes adds to OpenAPI, CEL aside: sets and keyed lists, embedded resources, and the scale subresource.
import type { ScalePaths } from "../catalog/kind.js";
import { canonicalJson } from "../cel/value/data.js";
import { getIn, isObject, type JsonObject } from "../object/json.js";
import type { ObjectMeta } from "../object/object.js";
import type { Check } from "../validation/check.js";
import { validateMetadata } from "../validation/metadata.js";
import { kindNameProblem, pathSegmentProblem } from "../validation/names.js";
import { itemKey } from "./correlation.js";
import { type JsonSchema, mapKeysOf } from "./json-schema.js";
import { type Selection, selectNodes, visitSelected } from "./selection.js";

const MOST_REPLICAS = 2 ** 31 - 1;

export function selectUniqueLists(root: JsonSchema): Selection | undefined {
  return selectNodes(root, (schema) => (schema["x-kubernetes-list-type"] ?? "atomic") !== "atomic");
}

export function validateUniqueLists(object: JsonObject, lists: Selection | undefined, check: Check): void {
  visitSelected(object, lists, check, (value, schema, at) => {
    if (Array.isArray(value)) validateUnique(value, mapKeysOf(schema), at);
  });
}

function validateUnique(items: readonly unknown[], keys: readonly string[] | undefined, check: Check): void {
  const stray = keys ? items.findIndex((item) => item !== null && !isObject(item)) : -1;
  if (stray >= 0) return check.at(stray).fail("must be an object, since the list has keys");
  if (items.length < 2) return;
  const counts = new Map<string, number>();
  items.forEach((item, index) => {
    const id = keys ? itemKey(item, keys) : canonicalJson(item);
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    // The server reports only the first repeat.
    if (count !== 2) return;
    const problem = keys ? `has the same ${keys.join(" and ")} as an earlier item` : "repeats an earlier item";
    check.at(index).report("FieldValueDuplicate", problem);
  });
}

export function selectEmbeddedResources(root: JsonSchema): Selection | undefined {
  return selectNodes(root, (schema) => schema !== root && schema["x-kubernetes-embedded-resource"] === true);
}

export function validateEmbeddedResources(object: JsonObject, resources: Selection | undefined, check: Check): void {
  visitSelected(object, resources, check, (value, _schema, at) => {
    if (isObject(value)) validateEmbedded(value, at);
  });
}

function validateEmbedded(resource: { apiVersion?: string; kind?: string; metadata?: ObjectMeta }, check: Check): void {
  const { apiVersion, kind, metadata } = resource;
  if (apiVersion === undefined) check.at("apiVersion").missing();
  else if (apiVersion === "" || apiVersion.split("/").length > 2)
    check.at("apiVersion").fail("must be a version, or a group and a version such as apps/v1");
  if (kind === undefined) check.at("kind").missing();
  else check.text("kind", kind, kindNameProblem);
  if (metadata)
    validateMetadata({ ...metadata, name: metadata.name || "unnamed" }, check.at("metadata"), pathSegmentProblem);
}

/** The server names these fields by the CRD's own paths, with their leading dot. */
export function validateScale(object: JsonObject, scale: ScalePaths, check: Check): void {
  const fail = (path: readonly string[], problem: string): void =>
    check.at(...path).fail(problem, `.${path.join(".")}`);
  for (const path of [scale.specReplicasPath, scale.statusReplicasPath]) {
    const count = getIn(object, path);
    const isCount = typeof count === "number" && Number.isInteger(count) && count >= 0 && count <= MOST_REPLICAS;
    if (count === undefined ? isCutOff(object, path) : !isCount)
      fail(path, `must be an integer between 0 and ${MOST_REPLICAS}, since it is a count of replicas`);
  }
  const path = scale.labelSelectorPath;
  const selector = path && getIn(object, path);
  if (path && (selector === undefined ? isCutOff(object, path) : typeof selector !== "string"))
    fail(path, "must be a string, since it is the selector of the replicas");
}

/** Whether a path runs into something that is no object. */
function isCutOff(object: JsonObject, path: readonly string[]): boolean {
  return path.some((_, depth) => !isObject(getIn(object, path.slice(0, depth)) ?? {}));
}
