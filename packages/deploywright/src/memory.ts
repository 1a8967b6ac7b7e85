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
