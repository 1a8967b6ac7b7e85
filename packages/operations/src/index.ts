// What the packages above may use. What users get is picked by hand in ./api.
export * from "./port/host-error.js";
export * from "./port/logger.js";
export * from "./port/ports.js";
export * from "./port/read.js";
export * from "./port/redact.js";
export * from "./port/retry.js";
export * from "./port/target.js";
export * from "./public.js";
export * from "./time/clock.js";
export * from "./port/shortcuts.js";
