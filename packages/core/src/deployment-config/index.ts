export * from "./deployment-config.js";
export * from "./image-stream.js";
export * from "./keys.js";
export * from "./phase.js";
