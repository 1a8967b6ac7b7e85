// What the packages above may use. What users get is picked by hand in the `deploywright` package.
export { type ApiServer, createApiServer, type StoreOptions } from "./api-server.js";
export type { Backend, Change, ChangeBatch, Entry, Range, RangeResult, Transaction } from "./backend/backend.js";
export { MemoryBackend } from "./backend/memory-backend.js";
export { createStoreClient, type EveryPort, portsOver } from "./client.js";
export * from "./context/hooks.js";
export * from "./context/request.js";
export { isCrd } from "./definitions/crd.js";
export { createMemoryClient, type MemoryClientOptions } from "./memory-client.js";
// For the test kit, whose simulated controllers take a shorter way to the back end.
export { scan } from "./backend/backend.js";
export { decodeObject, encode } from "./backend/codec.js";
export { objectKey, queryPrefix } from "./backend/keys.js";
export { addNulls } from "./write/nulls.js";
