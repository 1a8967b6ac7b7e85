/** Limits on one text, beside those on each object. They keep parsing within a heap of 256 MB. */
export const MANIFEST_LIMITS = {
  /** Characters, or bytes, of input. The largest operator bundles are about 5 MiB. */
  size: 16 * 1024 * 1024,
  lines: 500_000,
  documents: 20_000,
  /** Keys and values in all documents. */
  values: 1_000_000,
  /** Values that aliases and merge keys add to what is written out. */
  aliasedValues: 250_000,
  /** Characters that they add. */
  aliasedSize: 16 * 1024 * 1024,
} as const;
