import { rulesFor } from "../catalog/by-kind.js";
import type { Column } from "../catalog/columns.js";
import type { KindName } from "../catalog/kind.js";
import { COLUMNS_TABLES } from "./columns.generated.js";

/** The columns of a built-in kind's Table, if it has any of its own. */
export function builtInColumnsOf(kind: KindName): readonly Column[] | undefined {
  return rulesFor(COLUMNS_TABLES, kind);
}
