import {
  childSchema,
  DeploywrightError,
  fieldIn,
  fieldStep,
  formatStep,
  getIn,
  hasItems,
  isObject,
  type JsonObject,
  type Kind,
  type KubeObject,
  type ListSchema,
  type Schema,
  stepToItem,
} from "@deploywright/model";

/** Checks that the body of a server-side apply fits its kind's schema. It may hold no unknown field, and may lack metadata. */
export function readApplyConfig(body: JsonObject, { apiVersion, kind, schema }: Kind): KubeObject {
  if (body.apiVersion !== apiVersion || body.kind !== kind) {
    throw new DeploywrightError("BadRequest", `an apply must state apiVersion ${apiVersion} and kind ${kind}`);
  }
  if (getIn(body, ["metadata", "managedFields"]) != null) {
    const field = "metadata.managedFields";
    throw new DeploywrightError("BadRequest", `${field} must be left out of an apply`, { field });
  }
  check(body, schema, "");
  return body as KubeObject;
}

function check(value: unknown, schema: Schema, path: string): void {
  if (value === null || schema.type === "any") return;
  if (schema.type === "list") return checkItems(value, schema, path);
  if (schema.type !== "struct" && schema.type !== "map") return checkScalar(value, schema.type, path);
  if (!isObject(value)) throw misfit(path, "must be an object");
  for (const [key, child] of Object.entries(value)) {
    const at = path + formatStep(fieldStep(key));
    if (schema.type === "struct" && !schema.open && !fieldIn(schema, key)) throw misfit(at, "is not in the schema");
    check(child, childSchema(schema, key), at);
  }
}

function checkItems(items: unknown, list: ListSchema, path: string): void {
  if (!Array.isArray(items)) throw misfit(path, "must be a list");
  const seen = new Set<string>();
  items.forEach((item: unknown, index) => {
    check(item, list.item, `${path}[${index}]`);
    if (!hasItems(list)) return;
    const step = stepToItem(item, list);
    if (item === null || step === "k:{}") throw misfit(`${path}[${index}]`, "lacks what tells it from other items");
    if (seen.has(step)) throw misfit(path, `has duplicate entries for key ${formatStep(step)}`);
    seen.add(step);
  });
}

function checkScalar(value: unknown, type: string, path: string): void {
  const isNumeric = type === "int32" || type === "int64" || type === "number";
  const expected = isNumeric
    ? "number"
    : type === "boolean"
      ? type
      : type === "string" || type === "bytes"
        ? "string"
        : "";
  if (expected && typeof value !== expected) throw misfit(path, `must be a ${expected}`);
}

/** The server answers these with a 500, though the fault is the body's. */
const misfit = (path: string, problem: string): DeploywrightError =>
  new DeploywrightError("InternalError", `it cannot be applied: ${path} ${problem}`, {
    field: path.slice(1),
    retryable: false,
  });
