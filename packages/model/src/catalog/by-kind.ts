import { getOwn } from "../object/json.js";
import { groupOf } from "../object/object.js";

/** Rules by `group/Kind`, whatever the version. The core group is empty: `/Pod`. */
export type ByKind<Rules> = Readonly<Record<string, Rules>>;

/** One kind's rules, from the tables of every kind's folder. */
export function rulesFor<Rules>(
  tables: readonly ByKind<Rules>[],
  { apiVersion, kind }: { readonly apiVersion: string; readonly kind: string },
): Rules | undefined {
  const key = `${groupOf(apiVersion)}/${kind}`;
  return tables.find((table) => getOwn(table, key))?.[key];
}
