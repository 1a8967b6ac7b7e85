/** Input past one of these is refused at once. Each is above anything that an API server accepts or people write. */
export const LIMITS = {
  /** Characters of keys and values in one object. The API server takes requests of 3 MiB. */
  objectSize: 4 * 1024 * 1024,
  /** Levels of nesting in one object. Large CRD schemas reach about 40. */
  depth: 200,
  /** Characters in a label or field selector. */
  selectorLength: 64 * 1024,
  /** Characters in a field path. */
  pathLength: 4096,
  /** Characters in a quantity. */
  quantityLength: 256,
  /** The magnitude of a quantity's decimal exponent. */
  quantityExponent: 1000,
} as const;
