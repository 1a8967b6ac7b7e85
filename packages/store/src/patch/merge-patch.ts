import { getOwn, isObject, type JsonObject, setOwn } from "@deploywright/model";

/** RFC 7386. The result shares parts with `target`. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return withoutNullFields(patch);
  const merged: JsonObject = isObject(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else setOwn(merged, key, mergePatch(getOwn(merged, key), value));
  }
  return merged;
}

/** A value that a patch adds. Unlike the RFC, the server drops null fields inside its lists too. */
export function withoutNullFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNullFields);
  return isObject(value) ? mergePatch(undefined, value) : value;
}
