export * from "./deployment-summary.js";
export type { DeploymentWarning } from "./events.js";
