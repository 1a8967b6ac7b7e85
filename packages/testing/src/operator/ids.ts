// The ids that an outside system gives out. Like a uid, one that counts up tells of the way to a state.

/** Each id, with a stand-in that names the call that first returned it. */
export type Ids = ReadonlyMap<string, string>;

const UID_OR_NUMBER = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d+/g;

/** A text with a digit. A small number is more likely a size or a count. */
export const mayBeId = (value: unknown): value is string =>
  typeof value === "string" && /\d/.test(value) && !/^\d\d?$/.test(value);

/** A text with a stand-in for each id. A short id may also occur by chance, inside a uid or a longer number. */
export function withoutIds(text: string, ids: Ids): string {
  const known = [...ids.keys()].filter((id) => text.includes(id));
  if (known.length === 0) return text;
  const words = [...known, ...(text.match(UID_OR_NUMBER) ?? [])].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(words.map((word) => word.replace(/[^\w]/g, "\\$&")).join("|"), "g");
  return text.replace(pattern, (word) => ids.get(word) ?? word);
}

export const haveSameIds = (a: Ids, b: Ids): boolean => a.size === b.size && [...a.keys()].every((id) => b.has(id));

export function isSameButForIds(a: unknown, ofA: Ids, b: unknown, ofB: Ids): boolean {
  return typeof a === "string" && typeof b === "string" && a !== b && withoutIds(a, ofA) === withoutIds(b, ofB);
}
