// The `deploywright/memory` entry point.
export {
  type AdmissionHook,
  type AdmissionRequest,
  type Conversion,
  createMemoryClient,
  type MemoryClientOptions,
  type ValidatingHook,
  type ValidatingRequest,
} from "@deploywright/store";
