import { type JsonObject, type KubeObject, setOwn } from "@deploywright/model";

// managedFields is most of an object's weight, and nearly the same in all objects that one manager wrote.
// So equal branches of its trees are kept once, frozen, and shared by every cached object and every copy.

const LEAF: JsonObject = Object.freeze({});
/** When the table fills it starts again, which only loses some sharing. */
const TABLE_LIMIT = 16_384;
const branches = new Map<number, { branch: JsonObject; entries: unknown[] }>();
/** The keys and shared children of the branches that are being walked, up to `top`. */
const stack: unknown[] = [];
let top = 0;
/** The hash of what `share` last returned. A second return value would cost an allocation per node. */
let lastHash = 0;

/** An object as a cache holds it. Its argument is not changed, and must not be changed afterwards. */
export function compact(object: KubeObject): KubeObject {
  const entries = object.metadata.managedFields;
  if (!Array.isArray(entries)) return object;
  const managedFields = entries.map((entry) =>
    isBranch(entry?.fieldsV1) ? { ...entry, fieldsV1: share(entry.fieldsV1) } : entry,
  );
  return { ...object, metadata: { ...object.metadata, managedFields } };
}

/** The shared branch that equals this one. Finding it allocates nothing, since that is the usual case. */
function share(branch: JsonObject): JsonObject {
  const base = top;
  let hash = 0;
  for (const key in branch) {
    let child = branch[key];
    lastHash = 0;
    if (isBranch(child)) child = share(child);
    stack[top++] = key;
    stack[top++] = child;
    hash = (Math.imul(hash ^ lastHash, 0x9e3779b1) + 1) | 0;
    for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key.charCodeAt(i), 0x01000193);
  }
  const end = top;
  top = base;
  if (end === base) return LEAF;
  lastHash = hash >> 2;
  const known = branches.get(lastHash);
  if (known !== undefined && known.entries.length === end - base) {
    let i = 0;
    while (base + i < end && known.entries[i] === stack[base + i]) i++;
    if (base + i === end) return known.branch;
  }
  const made: JsonObject = {};
  for (let i = base; i < end; i += 2) setOwn(made, stack[i] as string, stack[i + 1]);
  if (branches.size >= TABLE_LIMIT) branches.clear();
  branches.set(lastHash, { branch: Object.freeze(made), entries: stack.slice(base, end) });
  return made;
}

const isBranch = (value: unknown): value is JsonObject => isContainer(value) && !Array.isArray(value);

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
