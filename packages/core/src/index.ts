// What the packages above may use. What users get is picked by hand in operations/src/api.
export * from "./deployment-config/index.js";
export * from "./error/error.js";
export * from "./error/printable.js";
export * from "./error/result.js";
export * from "./object/edit.js";
export * from "./object/equal.js";
export * from "./object/json.js";
export * from "./object/limits.js";
export * from "./object/object.js";
export * from "./object/wire.js";
export * from "./pod/pod.js";
export * from "./rollout/index.js";
export * from "./selector/index.js";
export * from "./workload/workload.js";
export * from "./quantity/quantity.js";
