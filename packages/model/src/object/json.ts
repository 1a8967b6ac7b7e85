/** A JSON object whose shape is not known statically. */
export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Parses a server's JSON; undefined if it is not JSON. The parser's own error would quote the text, Secrets included. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Reads a key that came from users, for whom `constructor` and `__proto__` are ordinary data. */
export function getOwn<V>(map: Readonly<Record<string, V>> | undefined, key: string): V | undefined {
  return map !== undefined && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Writes a key that came from users. */
export function setOwn<V>(map: Record<string, V>, key: string, value: NoInfer<V>): void {
  if (key !== "__proto__") map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

/** The value at a path of keys, or undefined if the path leaves the objects. */
export function getIn(value: unknown, path: readonly string[]): unknown {
  for (const key of path) value = isObject(value) ? getOwn(value, key) : undefined;
  return value;
}

/** The object at a path of keys, made on the way where it is missing. */
export function ensureIn(object: JsonObject, path: readonly string[]): JsonObject {
  for (const key of path) {
    if (!isObject(getOwn(object, key))) setOwn(object, key, {});
    object = object[key] as JsonObject;
  }
  return object;
}

export function isEmpty(object: object): boolean {
  for (const _ in object) return false;
  return true;
}

/** A deep copy of trusted wire JSON, about ten times faster than structuredClone. */
export function clone<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(clone) as T;
  const copy: JsonObject = {};
  for (const key in value) setOwn(copy, key, clone(value[key]));
  return copy as T;
}
