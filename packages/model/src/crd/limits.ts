/** What stops a hostile CRD. Each is far above what real ones need. */
export const CRD_LIMITS = {
  /** Levels of schemas within schemas. Large CRDs reach about 25. */
  depth: 100,
  /** Schema nodes in one CRD, with the values that its defaults expand to. Large CRDs have about 10,000. */
  nodes: 200_000,
  /** Steps of checking one object against its schema: about one for each value and each junctor branch tried on it. */
  steps: 2_000_000,
} as const;
