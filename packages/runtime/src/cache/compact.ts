import { isEmpty, isObject, type JsonObject, type KubeObject } from "@deploywright/core";

// managedFields is most of an object's weight, and nearly the same in all objects that one manager wrote.
// So equal branches of its trees are kept once, frozen, and shared by every cached object and every copy.

const LEAF: JsonObject = Object.freeze({});
/** When the table fills it starts again, which only loses some sharing. */
const TABLE_LIMIT = 16_384;
const branches = new Map<number, JsonObject>();
/** The hash of what `share` last returned. A second return value would cost an allocation per node. */
let lastHash = 0;

/** An object as a cache holds it. Its argument is not changed, and must not be changed afterwards. */
export function compact(object: KubeObject): KubeObject {
  const entries = object.metadata.managedFields;
  if (!Array.isArray(entries)) return object;
  const managedFields = entries.map((entry) =>
    isObject(entry?.fieldsV1) ? { ...entry, fieldsV1: share({ ...entry.fieldsV1 }) } : entry,
  );
  return { ...object, metadata: { ...object.metadata, managedFields } };
}

/** Takes a private shallow copy of a branch, and returns the shared one that equals it. */
function share(branch: JsonObject): JsonObject {
  let hash = 0;
  let size = 0;
  for (const key in branch) {
    const child = branch[key];
    lastHash = 0;
    if (isObject(child)) branch[key] = isEmpty(child) ? LEAF : share({ ...child });
    hash = Math.imul(hash ^ lastHash, 0x9e3779b1) + 1;
    for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key.charCodeAt(i), 0x01000193);
    size++;
  }
  lastHash = hash >> 2;
  const known = branches.get(lastHash);
  if (known !== undefined && hasSameChildren(known, branch, size)) return known;
  if (branches.size >= TABLE_LIMIT) branches.clear();
  branches.set(lastHash, Object.freeze(branch));
  return branch;
}

function hasSameChildren(known: JsonObject, branch: JsonObject, size: number): boolean {
  for (const key in known) {
    if (known[key] !== branch[key]) return false;
    size--;
  }
  return size === 0;
}

/** A copy of a cached object that its receiver may change. Only the frozen `fieldsV1` trees are shared. */
export function copyOut<T = KubeObject>(object: KubeObject): T {
  return copy(object) as T;
}

function copy(value: object): object {
  if (Array.isArray(value)) return value.map((item: unknown) => (isContainer(item) ? copy(item) : item));
  // Spreading makes `__proto__` an own key, so the assignment below treats it as data too.
  const result: JsonObject = { ...value };
  for (const key in result) {
    const child = result[key];
    if (isContainer(child) && !(key === "fieldsV1" && Object.isFrozen(child))) result[key] = copy(child);
  }
  return result;
}

const isContainer = (value: unknown): value is object => typeof value === "object" && value !== null;
