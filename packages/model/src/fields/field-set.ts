import { isObject, type JsonObject } from "../object/json.js";
import { canonicalStep, fieldStep, formatStep, isStep } from "./steps.js";

/** A set of paths, as a tree whose steps are spelt as in fieldsV1: `f:name`, `k:{"name":"app"}`, `v:"x"`. */
export type FieldSet = { readonly isMember: boolean; readonly children: ReadonlyMap<string, FieldSet> };

const NO_CHILDREN: FieldSet["children"] = new Map();

/** The path that leads here, and nothing beneath it. */
export const LEAF: FieldSet = { isMember: true, children: NO_CHILDREN };

/** The empty set is undefined. */
export function fieldSet(isMember: boolean, children = NO_CHILDREN): FieldSet | undefined {
  if (children.size > 0) return { isMember, children };
  return isMember ? LEAF : undefined;
}

export function union(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (!a || !b) return a ?? b;
  const children = new Map(a.children);
  for (const [step, child] of b.children) children.set(step, union(children.get(step), child)!);
  return fieldSet(a.isMember || b.isMember, children);
}

export function difference(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (!a || !b) return a;
  const children = new Map(a.children);
  for (const [step, child] of b.children) {
    const rest = difference(children.get(step), child);
    if (rest) children.set(step, rest);
    else children.delete(step);
  }
  return fieldSet(a.isMember && !b.isMember, children);
}

export function intersection(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (!a || !b) return undefined;
  const children = new Map<string, FieldSet>();
  for (const [step, child] of a.children) {
    const shared = intersection(child, b.children.get(step));
    if (shared) children.set(step, shared);
  }
  return fieldSet(a.isMember && b.isMember, children);
}

/** `a` without the paths of `b`, and without all that is beneath them. */
export function withoutSubtrees(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (!a || !b) return a;
  if (b.isMember) return undefined;
  const children = new Map(a.children);
  for (const [step, child] of b.children) {
    const rest = withoutSubtrees(children.get(step), child);
    if (rest) children.set(step, rest);
    else children.delete(step);
  }
  return fieldSet(a.isMember, children);
}

/** The set of these paths of field names. */
export function setOfPaths(paths: readonly (readonly string[])[]): FieldSet | undefined {
  const wrap = (child: FieldSet, name: string): FieldSet => fieldSet(false, new Map([[fieldStep(name), child]]))!;
  return paths.map((path) => path.reduceRight(wrap, LEAF)).reduce<FieldSet | undefined>(union, undefined);
}

/** Each path of a set, as the server's messages show it: `.spec.containers[name="app"].image`. */
export function formatPaths(set: FieldSet | undefined, prefix = ""): string[] {
  if (!set) return [];
  const beneath = [...set.children].flatMap(([step, child]) => formatPaths(child, prefix + formatStep(step)));
  return set.isMember ? [prefix, ...beneath] : beneath;
}

/** The set that an entry of managedFields holds. What is not a step is passed over. */
export function fromFieldsV1(fields: unknown, isRoot = true): FieldSet | undefined {
  if (!isObject(fields)) return undefined;
  const children = new Map<string, FieldSet>();
  for (const step of Object.keys(fields)) {
    const child = isStep(step) ? fromFieldsV1(fields[step], false) : undefined;
    if (child) children.set(canonicalStep(step), child);
  }
  return fieldSet(!isRoot && (children.size === 0 || "." in fields), children);
}

export function toFieldsV1({ isMember, children }: FieldSet): JsonObject {
  const fields: JsonObject = isMember && children.size > 0 ? { ".": {} } : {};
  for (const step of [...children.keys()].sort()) fields[step] = toFieldsV1(children.get(step)!);
  return fields;
}
