import { type Change, diff } from "@deploywright/core";
import {
  ANY,
  type Catalog,
  formatPath,
  HIDDEN,
  isSecret,
  kindIn,
  type KubeObject,
  pathOf,
  printable,
} from "@deploywright/model";

const VALUE_LIMIT = 100;

/** The fields in which two states of one object differ. A Secret's values are hidden. */
export function differences(before: KubeObject, after: KubeObject, catalog: Catalog): Change[] {
  const { schema } = kindIn(catalog, after.apiVersion, after.kind);
  const shown = (value: unknown): unknown => (isSecret(after) ? HIDDEN : value);
  // Without the schema, since a change of notation or of order is a change too.
  return diff(before, after, ANY, () => undefined, true).map(({ path: position, before: a, after: b }) => {
    const path = formatPath(pathOf(position as (string | number)[], b === undefined ? before : after, schema));
    return { path, ...(a !== undefined && { before: shown(a) }), ...(b !== undefined && { after: shown(b) }) };
  });
}

export function describeValue(value: unknown): string {
  const text = value === undefined ? "nothing" : value === HIDDEN ? HIDDEN : JSON.stringify(value);
  return printable(text.length > VALUE_LIMIT ? `${text.slice(0, VALUE_LIMIT)}…` : text);
}
