export type { Backend, Change, ChangeBatch, Entry, Range, RangeResult, Transaction } from "./backend/backend.js";
export { MemoryBackend } from "./backend/memory-backend.js";
export { createStoreClient, type StoreOptions } from "./client.js";
export * from "./public.js";
