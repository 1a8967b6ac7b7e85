export type { Collection, CollectionQuery } from "../registry/collection.js";
export { createRegistry, type Registry } from "../registry/registry.js";
