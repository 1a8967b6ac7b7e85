import type { JsonObject, KubeObject } from "@deploywright/model";

/** Below this, copying goes on from a list. A server stores objects that nest deeper than the stack does. */
const RECURSION_LIMIT = 200;

/** A copy of a cached object that its receiver may change. Only the frozen `fieldsV1` trees are shared. */
export function copyOut<T = KubeObject>(object: KubeObject): T {
  const root = { ...object };
  const unfinished: object[] = [root];
  for (let next; (next = unfinished.pop());) copyChildren(next, 0, unfinished);
  return root as T;
}

/** Replaces the children of a shallow copy with copies. */
function copyChildren(parent: object, depth: number, unfinished: object[]): void {
  if (Array.isArray(parent)) {
    for (let i = 0; i < parent.length; i++) if (isContainer(parent[i])) parent[i] = copy(parent[i], depth, unfinished);
    return;
  }
  const fields = parent as JsonObject;
  for (const key in fields) {
    const child = fields[key];
    if (isContainer(child) && !(key === "fieldsV1" && Object.isFrozen(child)))
      fields[key] = copy(child, depth, unfinished);
  }
}

function copy(value: object, depth: number, unfinished: object[]): object {
  // Spreading makes `__proto__` an own key, so assigning to it treats it as data too.
  const result = Array.isArray(value) ? value.slice() : { ...value };
  if (depth < RECURSION_LIMIT) copyChildren(result, depth + 1, unfinished);
  else unfinished.push(result);
  return result;
}

const isContainer = (value: unknown): value is object => typeof value === "object" && value !== null;
