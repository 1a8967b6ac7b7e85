import { childSchema, getIn, itemSchema, type JsonObject, type KubeObject, servedKindOf } from "@deploywright/model";
import { serverRulesOf } from "../kinds/server-rules.js";

/** Adds, in place, the nulls that the server writes for some absent fields, such as a condition's times. */
export function addNulls(object: KubeObject): void {
  const { nullable } = serverRulesOf(object);
  if (nullable) object[nullable] ??= null;
  const conditions = getIn(object, ["status", "conditions"]);
  if (!Array.isArray(conditions)) return;
  const schema = itemSchema(
    childSchema(childSchema(servedKindOf(object.apiVersion, object.kind).schema, "status"), "conditions"),
  );
  for (const field of schema.type === "struct" ? schema.fields.values() : []) {
    if (field.schema.type === "time")
      for (const condition of conditions as JsonObject[]) condition[field.name] ??= null;
  }
}

/** An object as validation expects it. */
export function withoutNulls(object: KubeObject): KubeObject {
  const { nullable } = serverRulesOf(object);
  return nullable && object[nullable] === null ? { ...object, [nullable]: undefined } : object;
}
