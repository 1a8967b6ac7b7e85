// Fields of one struct that exclude or need each other. What we declare wins.
import {
  childSchema,
  fillDefaults,
  itemId,
  type JsonObject,
  type ListSchema,
  type StructSchema,
} from "@deploywright/model";

/** Removes from a merged struct, in place, what cannot stand beside what is declared, and fills in its defaults. */
export function makeCoexist(merged: JsonObject, declared: JsonObject, live: JsonObject, schema: StructSchema): void {
  const { oneOf, onlyWhen } = schema.rules;
  if (oneOf?.some((key) => key in declared && key in merged)) {
    for (const key of oneOf) if (!(key in declared)) delete merged[key];
  }
  fillDefaults(merged, schema);
  for (const key in onlyWhen) {
    const isAllowed = onlyWhen[key] as (value: JsonObject) => boolean;
    if (!(key in merged) || isAllowed(merged)) continue;
    if (!(key in declared)) {
      if (isAllowed(live)) delete merged[key];
    } else if (!("type" in declared)) {
      // Someone else chose a type that forbids a field of ours.
      delete merged.type;
      fillDefaults(merged, schema);
    }
  }
}

/** The ids of the items that a merge took out of a list, although something that we do not declare refers to them. */
export function stillReferenced(
  merged: JsonObject,
  declared: JsonObject,
  live: JsonObject,
  schema: StructSchema,
  key: string,
): string[] {
  const { keys = [], item } = childSchema(schema, key) as ListSchema;
  const idsIn = (parent: JsonObject): string[] =>
    ((parent[key] ?? []) as JsonObject[]).map((value) => itemId(value, keys, item));
  const remaining = new Set(idsIn(merged));
  const gone = idsIn(live).filter((id) => !remaining.has(id));
  if (gone.length === 0) return gone;
  const inUse = new Set(schema.rules.referenced?.[key]?.(merged));
  const inOurUse = new Set(schema.rules.referenced?.[key]?.(declared));
  return gone.filter((id) => inUse.has(id) && !inOurUse.has(id));
}
