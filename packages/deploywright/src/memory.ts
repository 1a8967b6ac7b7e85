// The `deploywright/memory` entry point.
export {
  type AdmissionHook,
  type AdmissionRequest,
  type ConversionHook,
  createMemoryClient,
  type MemoryClientOptions,
  type ValidatingHook,
  type ValidatingRequest,
} from "@deploywright/store";

// Lets a user's compiler name the types of other entry points when it writes declarations.
export type {} from "./index.js";
