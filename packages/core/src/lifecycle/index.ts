export * from "./condition.js";
export * from "./finalizer.js";
export * from "./status-change.js";
export * from "./status.js";
