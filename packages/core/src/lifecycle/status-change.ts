import { equal, getOwn, type JsonObject, type KubeObject } from "@deploywright/model";

/** Whether two states of an object differ only in status, and in what the server moves with every write. */
export function isStatusOnlyChange(previous: KubeObject, next: KubeObject): boolean {
  // Without a status subresource, a status write raises the generation by one. More can hide a spec that changed and
  // changed back while a watch was away.
  const generations = (next.metadata.generation ?? 0) - (previous.metadata.generation ?? 0);
  return (
    generations <= 1 &&
    equalExcept(previous.metadata, next.metadata, ["resourceVersion", "generation", "managedFields"]) &&
    equalExcept(previous, next, ["metadata", "status"])
  );
}

function equalExcept(a: JsonObject, b: JsonObject, ignored: string[]): boolean {
  return (
    Object.keys(a).every((key) => ignored.includes(key) || equal(a[key], getOwn(b, key))) &&
    Object.keys(b).every((key) => ignored.includes(key) || Object.hasOwn(a, key))
  );
}
