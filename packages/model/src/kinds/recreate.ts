import { rulesFor } from "../catalog/by-kind.js";
import type { RecreateRules } from "../catalog/recreate-rules.js";
import type { Ref } from "../object/object.js";
import { RECREATE_TABLES } from "./recreate.generated.js";

/** What a recreate of an object must take care of. */
export const recreateRulesOf = (ref: Ref): RecreateRules => rulesFor(RECREATE_TABLES, ref) ?? {};
