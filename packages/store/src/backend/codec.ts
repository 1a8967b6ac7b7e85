import { DeploywrightError, isObject, type KubeObject, quote, type Ref } from "@deploywright/model";
import type { Entry } from "./backend.js";

const FORMAT = 1;

export function encode(value: unknown): string {
  return JSON.stringify({ format: FORMAT, value });
}

/** A stored value. Errors never quote it, as it may be a Secret. */
export function decode<T>({ key, value }: Omit<Entry, "revision">, hasShape: (value: unknown) => value is T): T {
  let envelope: unknown;
  try {
    envelope = JSON.parse(value);
  } catch {
    throw corrupt(key, "is not JSON");
  }
  if (!isObject(envelope) || typeof envelope.format !== "number") throw corrupt(key, "has no format version");
  if (envelope.format !== FORMAT) {
    const message = `the value stored at ${quote(key)} has format ${envelope.format}, and this release reads ${FORMAT}. Upgrade deploywright.`;
    throw new DeploywrightError("Corrupt", message);
  }
  if (!hasShape(envelope.value)) throw corrupt(key, "is not what such a key holds");
  return envelope.value;
}

function corrupt(key: string, problem: string): DeploywrightError {
  const message = `the value stored at ${quote(key)} is corrupt: it ${problem}. Restore that key, or delete it.`;
  return new DeploywrightError("Corrupt", message);
}

/** A stored object. Its resourceVersion is its key's revision. */
export function decodeObject(entry: Entry): KubeObject {
  const object = decode(entry, isStoredObject);
  object.metadata.resourceVersion = String(entry.revision);
  return object;
}

function isStoredObject(value: unknown): value is KubeObject {
  if (!isObject(value) || typeof value.kind !== "string" || !isObject(value.metadata)) return false;
  return typeof value.metadata.name === "string" && typeof value.metadata.uid === "string";
}

export function isRef(value: unknown): value is Ref {
  return isObject(value) && [value.apiVersion, value.kind, value.name].every((part) => typeof part === "string");
}
