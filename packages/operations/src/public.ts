// The `deploywright` entry point. Each file under ./api lists its exports by hand.
export * from "./api/deploy-tools.js";
export * from "./api/deployment-config.js";
export * from "./api/object-api.js";
export * from "./api/objects.js";
export * from "./api/planning.js";
export * from "./api/ports.js";
export * from "./api/registry.js";
export * from "./api/selectors.js";
