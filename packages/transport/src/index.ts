// What the Kubernetes and etcd clients share: one HTTP exchange that is bounded, and honest about how it failed.
export * from "./call.js";
export * from "./exchange.js";
export * from "./json-lines.js";
export * from "./redial.js";
export * from "./transport-error.js";
