import type { ByKind } from "../../catalog/by-kind.js";
import { type ReadinessRule, readyOnceStored } from "../../catalog/readiness-rule.js";

export const READINESS: ByKind<ReadinessRule> = { "/Secret": readyOnceStored };
