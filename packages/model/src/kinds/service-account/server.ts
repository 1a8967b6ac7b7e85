import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";

export const SERVER: ByKind<ServerRules> = { "/ServiceAccount": { returnsDeleted: true } };
