/** Names an object whose kind is known. A `Ref` is one, and so is an object's `metadata`. */
export type ObjectKey = { readonly namespace?: string | undefined; readonly name: string };

/** An {@link ObjectKey} as one string. A namespace never holds a slash. */
export function keyOf({ namespace, name }: ObjectKey): string {
  return `${namespace ?? ""}/${name}`;
}

export function parseKey(key: string): { namespace?: string; name: string } {
  const slash = key.indexOf("/");
  const name = key.slice(slash + 1);
  return slash === 0 ? { name } : { namespace: key.slice(0, slash), name };
}
