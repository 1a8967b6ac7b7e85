import { getOwn, isEmpty, isObject, type JsonObject } from "../object/json.js";
import type { ItemStep, Path } from "../path/path.js";
import { childSchema, itemSchema, type Schema } from "../schema/schema.js";
import { fieldStep, keyOfStep, keyStep, plainKeyStep } from "./steps.js";

/** One entry of managedFields that can bear on what is declared. */
export type Writer = {
  readonly manager: string;
  readonly isUs: boolean;
  /** It uses server-side apply, so it owns a field because it declares it. */
  readonly applies: boolean;
  readonly subresource: string | undefined;
  readonly fields: JsonObject;
};

/** A writer owns the path through an ancestor that managedFields treats as one value. */
export const INHERITED: JsonObject = {};

/** The writers of an object, from untrusted managedFields. */
export function writersOf(managedFields: unknown, us: string): Writer[] {
  const writers: Writer[] = [];
  for (const entry of Array.isArray(managedFields) ? (managedFields as unknown[]) : []) {
    if (!isObject(entry) || !isObject(entry.fieldsV1) || entry.subresource === "status") continue;
    const manager = typeof entry.manager === "string" ? entry.manager : "";
    writers.push({
      manager,
      isUs: manager === us && !entry.subresource,
      applies: entry.operation === "Apply",
      subresource: typeof entry.subresource === "string" ? entry.subresource : undefined,
      fields: entry.fieldsV1,
    });
  }
  return writers;
}

/** A writer's node at a path: undefined if it owns nothing there or beneath. */
export function nodeAt({ fields }: Writer, path: Path, schema: Schema): JsonObject | undefined {
  let node = fields;
  for (const step of path) {
    const child = typeof step === "object" ? itemNode(node, step) : getOwn(node, fieldStep(String(step)));
    if (!isObject(child)) {
      const mayBeAtomic = schema.type === "any" || (schema.type === "map" && schema.atomic);
      return mayBeAtomic && isEmpty(node) ? INHERITED : undefined;
    }
    node = child;
    schema = typeof step === "string" ? childSchema(schema, step) : itemSchema(schema);
  }
  return node;
}

/** An item's node in the node of its list. */
export function itemNode(list: JsonObject, { keys, values }: ItemStep): unknown {
  const plain =
    keys.length === 1 && typeof values[0] === "string" ? list[`k:{"${keys[0]}":"${values[0]}"}`] : undefined;
  if (plain !== undefined) return plain;
  // An earlier release of the store did not escape as Go does.
  return list[keyStep(keys, values)] ?? list[plainKeyStep(keys, values)];
}

/** The key fields of a list that our schema does not know, if any writer's entry shows them. */
export function listKeysAt(writers: readonly Writer[], path: Path, schema: Schema): string[] | undefined {
  for (const writer of writers) {
    for (const step of Object.keys(nodeAt(writer, path, schema) ?? {})) {
      const keys = Object.keys(keyOfStep(step) ?? {});
      if (keys.length > 0) return keys.sort();
    }
  }
  return undefined;
}
