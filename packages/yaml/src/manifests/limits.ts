/** Limits on one text, beside core's limits on each object. Within them, parsing fits a heap of 256 MB. */
export const MANIFEST_LIMITS = {
  /** Characters, or bytes, of input. The largest operator bundles are about 5 MiB. */
  size: 16 * 1024 * 1024,
  /** Keys, values, punctuation and runs of space in one document, whose syntax tree is held whole. */
  tokensInDocument: 750_000,
  /** Values in all documents. */
  values: 1_000_000,
  /** Values that aliases and merge keys add to what is written out. */
  aliasedValues: 250_000,
  /** Characters that they add. */
  aliasedSize: 16 * 1024 * 1024,
} as const;
