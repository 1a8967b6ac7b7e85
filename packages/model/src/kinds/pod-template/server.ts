import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { podFeatureGates } from "./feature-gates.js";

export const SERVER: ByKind<ServerRules> = { "/PodTemplate": podFeatureGates(["template"]) };
