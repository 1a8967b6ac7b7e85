export * from "./edits.js";
export * from "./history.js";
export * from "./status.js";
export * from "./workload-input.js";
