// What the packages above may use. What users get is picked by hand in the `deploywright` package.
export * from "./backend/backend.js";
export * from "./backend/codec.js";
export * from "./backend/keys.js";
export * from "./backend/memory-backend.js";
export * from "./client.js";
export * from "./memory-client.js";
export * from "./write/admission.js";
export * from "./write/nulls.js";
