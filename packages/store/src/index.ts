export type { Backend, Change, ChangeBatch, Entry, Range, RangeResult, Transaction } from "./backend/backend.js";
export { MemoryBackend } from "./backend/memory-backend.js";
export { createStoreClient, type StoreOptions } from "./client.js";
export * from "./public.js";
// For the test kit, whose simulated controllers take a shorter way to the back end.
export { scan } from "./backend/backend.js";
export { decodeObject, encode } from "./backend/codec.js";
export { objectKey, queryPrefix } from "./backend/keys.js";
export { addNulls } from "./write/nulls.js";
