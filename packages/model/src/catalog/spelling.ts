/**
 * Where the models of `@kubernetes/client-node` name a field otherwise than the wire does: `renames` here, by wire name,
 * and more under `children`. "*" is every item or entry.
 */
export type Spelling = { renames?: Record<string, string>; children?: Record<string, Spelling> };

/** A spelling that applies beneath a dotted path. */
export function spellingAt(path: string, spelling: Spelling): Spelling {
  return path.split(".").reduceRight((inner, key) => ({ children: { [key]: inner } }), spelling);
}
