// What the packages above may use. What users get is picked by hand in the `deploywright` package.

// Whether to roll out, and what.
export * from "./can-trigger.js";
export * from "./decode.js";
export * from "./make-deployment.js";

// What is built on them.
export * from "./controller/action.js";
export * from "./controller/config.js";
export * from "./controller/event.js";
export * from "./controller/history.js";
export * from "./controller/trigger.js";
export * from "./crds.js";
export * from "./deployer/deployer.js";
export * from "./images/image-stream.js";
export * from "./images/resolve.js";
export * from "./migration/convert.js";
export * from "./read.js";
export * from "./versions/new-version.js";
export * from "./versions/rollback.js";
