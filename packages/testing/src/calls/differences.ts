import type { Change } from "@deploywright/core";
import {
  type Catalog,
  equal,
  formatPath,
  getOwn,
  isObject,
  isSecret,
  kindIn,
  type KubeObject,
  pathOf,
  printable,
} from "@deploywright/model";

const HIDDEN = "(hidden)";
const VALUE_LIMIT = 100;

/** The fields in which two states of one object differ. A Secret's values are hidden. */
export function differences(before: KubeObject, after: KubeObject, catalog: Catalog): Change[] {
  const { schema } = kindIn(catalog, after.apiVersion, after.kind);
  const shown = (value: unknown): unknown => (isSecret(after) ? HIDDEN : value);
  const found: Change[] = [];
  function compare(a: unknown, b: unknown, position: (string | number)[]): void {
    if (equal(a, b)) return;
    if (isObject(a) && isObject(b)) {
      for (const key of Object.keys({ ...a, ...b })) compare(getOwn(a, key), getOwn(b, key), [...position, key]);
    } else if (Array.isArray(a) && Array.isArray(b)) {
      for (let index = 0; index < Math.max(a.length, b.length); index++)
        compare(a[index], b[index], [...position, index]);
    } else {
      const path = formatPath(pathOf(position, b === undefined ? before : after, schema));
      found.push({ path, ...(a !== undefined && { before: shown(a) }), ...(b !== undefined && { after: shown(b) }) });
    }
  }
  compare(before, after, []);
  return found;
}

export function describeValue(value: unknown): string {
  const text = value === undefined ? "nothing" : value === HIDDEN ? HIDDEN : JSON.stringify(value);
  return printable(text.length > VALUE_LIMIT ? `${text.slice(0, VALUE_LIMIT)}…` : text);
}
