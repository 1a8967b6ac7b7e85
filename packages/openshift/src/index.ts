// What the packages above may use. What users get is picked by hand in the `deploywright` package.
// The controllers need Node, so they are `@deploywright/openshift/controllers`, and the rest bundles for a browser.
export * from "./operations/carry-out.js";
export * from "./operations/commands.js";
export * from "./operations/ensure-deployment.js";
export * from "./operations/passes.js";
export * from "./operations/process-triggers.js";
export * from "./operations/reading.js";
export * from "./operations/tag-image.js";
export * from "./registry/collection.js";
export * from "./registry/registry.js";
export * from "./operations/undo.js";
