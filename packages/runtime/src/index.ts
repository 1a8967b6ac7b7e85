// What the packages above may use. What users get is picked by hand in the `deploywright` package.
export * from "./cache/indexes.js";
export * from "./cache/key.js";
export * from "./controller/client.js";
export * from "./controller/controller.js";
export * from "./controller/options.js";
export * from "./controller/run-controllers.js";
export * from "./event/recorder.js";
export * from "./health/health.js";
export * from "./informer/informer.js";
export * from "./leader/elector.js";
export * from "./leader/term.js";
export * from "./lifecycle/finalizers.js";
export * from "./lifecycle/status.js";
export * from "./monitoring/metrics.js";
export * from "./queue/options.js";
export * from "./queue/work-queue.js";
export * from "./watch/query.js";
