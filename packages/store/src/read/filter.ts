import {
  badSelector,
  getIn,
  type Kind,
  type KubeObject,
  labelMatcher,
  matchesFields,
  parseFieldSelector,
  parseLabelSelector,
  type Query,
  quote,
  type SelectableFields,
  serverRulesOf,
  unwrap,
} from "@deploywright/model";

export type Filter = (object: KubeObject) => boolean;

/** A query's selectors as a test; undefined if it has none. Throws for one that the server would refuse. */
export function filterOf(query: Query, kind: Kind): Filter | undefined {
  if (!query.labelSelector && !query.fieldSelector) return undefined;
  const hasLabels = labelMatcher(unwrap(parseLabelSelector(query.labelSelector ?? "")));
  const terms = unwrap(parseFieldSelector(query.fieldSelector ?? ""));
  const known: SelectableFields = {
    "metadata.name": "",
    "metadata.namespace": "",
    ...serverRulesOf(kind).selectableFields,
    ...Object.fromEntries(kind.crd?.selectableFields.map((field) => [field, ""]) ?? []),
  };
  const readers = terms.map(({ field }) => {
    if (!Object.hasOwn(known, field)) {
      const problem = `${query.kind} cannot be selected by ${quote(field)}, only by ${Object.keys(known).join(", ")}`;
      throw badSelector("field", problem, query.fieldSelector);
    }
    const source = known[field]!;
    const path = field.split(".");
    const read = typeof source === "function" ? source : (object: KubeObject) => getIn(object, path) ?? source;
    return (object: KubeObject) => [field, String(read(object) as string | number | boolean)] as const;
  });
  return (object) =>
    hasLabels(object.metadata.labels) && matchesFields(terms, Object.fromEntries(readers.map((read) => read(object))));
}
