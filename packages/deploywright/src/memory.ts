// The `deploywright/memory` entry point.
export {
  type AdmissionHook,
  type AdmissionRequest,
  createMemoryClient,
  type MemoryClientOptions,
} from "@deploywright/store";
