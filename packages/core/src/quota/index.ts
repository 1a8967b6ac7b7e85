export type { ResourceOptions } from "./footprint.js";
export * from "./quota-fit.js";
export * from "./resource-delta.js";
