// The `deploywright` entry point. Each file under ./main lists its exports by hand.
export * from "./main/deploy-tools.js";
export * from "./main/deployment-config.js";
export * from "./main/object-api.js";
export * from "./main/objects.js";
export * from "./main/planning.js";
export * from "./main/ports.js";
export * from "./main/registry.js";
export * from "./main/selectors.js";
