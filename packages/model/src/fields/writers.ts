import { getOwn, isEmpty, isObject, type JsonObject } from "../object/json.js";
import type { ItemStep, Path } from "../path/path.js";
import { childSchema, itemSchema, type Schema } from "../schema/schema.js";

/** One entry of managedFields that can bear on what is declared. */
export type Writer = {
  readonly manager: string;
  readonly isUs: boolean;
  /** It uses server-side apply, so it owns a field because it declares it. */
  readonly applies: boolean;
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
      fields: entry.fieldsV1,
    });
  }
  return writers;
}

/** A writer's node at a path: undefined if it owns nothing there or beneath. */
export function nodeAt({ fields }: Writer, path: Path, schema: Schema): JsonObject | undefined {
  let node = fields;
  for (const step of path) {
    const child = typeof step === "object" ? itemNode(node, step) : getOwn(node, `f:${step}`);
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
  let text = "k:";
  for (let i = 0; i < keys.length; i++)
    text += `${i === 0 ? "{" : ","}${JSON.stringify(keys[i])}:${JSON.stringify(values[i])}`;
  text += "}";
  // Go's encoder also escapes these.
  return (
    list[text] ?? list[text.replace(/[<>&\u2028\u2029]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)]
  );
}

/** The key fields of a list that our schema does not know, if any writer's entry shows them. */
export function listKeysAt(writers: readonly Writer[], path: Path, schema: Schema): string[] | undefined {
  for (const writer of writers) {
    const entry = Object.keys(nodeAt(writer, path, schema) ?? {}).find((name) => name.startsWith("k:{"));
    try {
      const keys = entry === undefined ? [] : Object.keys(JSON.parse(entry.slice(2)) as object);
      if (keys.length > 0) return keys.sort();
    } catch {
      // An entry that is not JSON tells us nothing.
    }
  }
  return undefined;
}
