export { objectKey, type SetIdentity } from "./identity.js";
export * from "./inventory.js";
export {
  definedKind,
  type Member,
  type MemberOptions,
  type ObjectSet,
  type PlanAllOptions,
  readSet,
} from "./members.js";
export * from "./outcome.js";
export { badOption } from "../plan/options.js";
export * from "./plan-all.js";
export * from "./prune.js";
export * from "./sources.js";
export * from "./stages.js";
