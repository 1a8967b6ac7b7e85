// What the packages above may use. What users get is picked by hand in the `deploywright` package.
export * from "./can-trigger.js";
export * from "./controller/action.js";
export * from "./controller/config.js";
export * from "./controller/event.js";
export * from "./controller/history.js";
export * from "./controller/trigger.js";
export * from "./convert.js";
export * from "./crds.js";
export * from "./decode.js";
export * from "./deployer/deployer.js";
export * from "./image-stream.js";
export * from "./images.js";
export * from "./make-deployment.js";
export * from "./new-version.js";
export * from "./read.js";
export * from "./rollback.js";
