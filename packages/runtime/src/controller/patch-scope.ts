import { equal, getOwn, isObject, type KubeObject, LIMITS } from "@deploywright/model";

type Path = readonly string[];

const MOVED_BY_ANY_WRITE: Path[] = ["resourceVersion", "generation", "managedFields"].map((key) => ["metadata", key]);

/**
 * Whether two states of an object differ only in fields that a patch names. A patch names no version, and one that
 * changes nothing is answered with the work of others.
 */
export function isWorkOfPatch(body: object, before: KubeObject, after: KubeObject): boolean {
  const named = Array.isArray(body) ? body.flatMap(pathsOfOperation) : leavesOf(body, []);
  try {
    return differsOnlyAt([...MOVED_BY_ANY_WRITE, ...named], before, after);
  } catch {
    // Too deep to compare.
    return false;
  }
}

function pathsOfOperation({ op, path }: { op?: unknown; path?: unknown }): Path[] {
  if (op === "test" || typeof path !== "string") return [];
  const steps = path.split("/").slice(1);
  return [steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))];
}

function leavesOf(value: unknown, path: Path): Path[] {
  if (!isObject(value) || path.length > LIMITS.depth) return [path];
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...path, key]));
}

/** A list counts as one field. */
function differsOnlyAt(paths: Path[], a: unknown, b: unknown): boolean {
  if (paths.length === 0) return equal(a, b);
  const left = a ?? {};
  const right = b ?? {};
  if (paths.some((path) => path.length === 0) || !isObject(left) || !isObject(right)) return true;
  return Object.keys({ ...left, ...right }).every((key) => {
    const below = paths.filter(([first]) => first === key).map((path) => path.slice(1));
    return differsOnlyAt(below, getOwn(left, key), getOwn(right, key));
  });
}
