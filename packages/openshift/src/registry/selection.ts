import {
  badSelector,
  type FieldRequirement,
  formatFieldSelector,
  type KubeObject,
  matchesFields,
  parseFieldSelector,
  type Query,
  quote,
  unwrap,
} from "@deploywright/model";

/** Fields that no server can select by, each with how to read it. */
export type ExtraFields = Readonly<Record<string, (object: KubeObject) => string>>;

/** The query to send, and the test for the terms that the server cannot apply, if there are any. */
export type Selection = { readonly query: Query; readonly matches: ((object: KubeObject) => boolean) | undefined };

const SERVER_FIELDS = new Map([
  ["metadata.name", "metadata.name"],
  ["metadata.namespace", "metadata.namespace"],
  ["name", "metadata.name"],
]);

/** Divides a query's field selector between the server and us. */
export function selectionOf({ fieldSelector, ...query }: Query, extraFields: ExtraFields): Selection {
  const sent: FieldRequirement[] = [];
  const kept: FieldRequirement[] = [];
  for (const term of unwrap(parseFieldSelector(fieldSelector ?? ""))) {
    const field = SERVER_FIELDS.get(term.field);
    if (field) sent.push({ ...term, field });
    else if (Object.hasOwn(extraFields, term.field)) kept.push(term);
    else {
      const known = [...SERVER_FIELDS.keys(), ...Object.keys(extraFields)].join(", ");
      throw badSelector("field", `${quote(term.field)} is not one of the registry's fields: ${known}`, fieldSelector);
    }
  }
  const matches = (object: KubeObject): boolean =>
    matchesFields(kept, Object.fromEntries(kept.map(({ field }) => [field, extraFields[field]!(object)])));
  return {
    query: sent.length > 0 ? { ...query, fieldSelector: unwrap(formatFieldSelector(sent)) } : query,
    matches: kept.length > 0 ? matches : undefined,
  };
}
