export * from "./aggregate.js";
export * from "./event-object.js";
