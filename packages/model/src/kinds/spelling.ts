import { rulesFor } from "../catalog/by-kind.js";
import type { KindName } from "../catalog/kind.js";
import type { Spelling } from "../catalog/spelling.js";
import { SPELLING_TABLES } from "./spelling.generated.js";

export type { Spelling };

/** How client-node's model of a kind names its fields. Undefined if just as the wire does. */
export const modelSpellingOf = (kind: KindName): Spelling | undefined => rulesFor(SPELLING_TABLES, kind)?.();
