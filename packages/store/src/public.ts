// The `deploywright/memory` entry point.
export { createMemoryClient, type MemoryClientOptions } from "./memory-client.js";
export type { AdmissionHook, AdmissionRequest } from "./write/admission.js";
