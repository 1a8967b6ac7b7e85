import { type JsonObject, LIMITS, setOwn } from "@deploywright/model";
import { Fault, tooDeep, tooLarge } from "../syntax/fault.js";
import { MANIFEST_LIMITS } from "../syntax/limits.js";
import { type Alias, type Mapping, type Node, type Scalar, STANDARD_TAG as TAG } from "../syntax/tree.js";
import type { Layout } from "./locate.js";
import { keyOfNumber, resolvePlain } from "./scalar.js";

const BINARY = `${TAG}binary`;
const TYPE_OF_TAG = new Map([
  [`${TAG}int`, "number"],
  [`${TAG}float`, "number"],
  [`${TAG}bool`, "boolean"],
  [`${TAG}null`, "object"],
]);
// A schema's bounds are floats to the server too, and generators write the ends of int64 there.
const SCHEMA_KEY = "openAPIV3Schema";
const BOUNDS = new Set(["maximum", "minimum"]);
/** Deep enough for the items of a List in a List. */
const OBJECT_DEPTH = 6;

/** Turns syntax trees into JSON as kubectl does. One reader serves one text, and holds its budgets. */
export class ValueReader {
  /** Of the maps that may be objects or, if asked, of every map and list, with their keys and items. */
  readonly layouts = new Map<unknown, Layout>();
  private readonly anchors = new Map<string, Node>();
  private readonly targets = new Map<Alias, Node>();
  private readonly expanding = new Set<Node>();
  private aliasOffset = 0;
  private schemas = 0;
  private spent = { documents: 0, values: 0, aliasedValues: 0, aliasedSize: 0 };

  constructor(private readonly locatesFields: boolean) {}

  readDocument(root: Node): unknown {
    this.anchors.clear();
    this.targets.clear();
    if (!this.locatesFields) this.layouts.clear();
    if (++this.spent.documents > MANIFEST_LIMITS.documents) {
      throw tooLarge(
        root.offset,
        `the manifest has over ${MANIFEST_LIMITS.documents} documents. Split it into several.`,
      );
    }
    return this.read(root, 0);
  }

  private read(node: Node, depth: number, key?: string): unknown {
    if (node.type === "alias") return this.expand(node, (target) => this.read(target, depth, key));
    this.visit(node);
    if (node.type === "scalar") return jsonScalar(node, this.schemas > 0 && BOUNDS.has(key ?? ""));
    if (depth > LIMITS.depth) throw tooDeep(node.offset);
    const children = this.locatesFields ? new Map<string, number>() : undefined;
    let value: unknown;
    if (node.type === "list") {
      value = node.items.map((item) => this.read(item, depth + 1));
      if (children) node.items.forEach((item, index) => children.set(String(index), item.offset));
    } else {
      if (key === SCHEMA_KEY) this.schemas++;
      value = this.readEntries(node, {}, depth, children);
      if (key === SCHEMA_KEY) this.schemas--;
    }
    const mayBeObject = depth < OBJECT_DEPTH && node.type === "map" && key === undefined;
    if (children || mayBeObject) this.layouts.set(value, { offset: node.offset, children });
    return value;
  }

  /** A later entry replaces an earlier one, whether it is written out or merged. */
  private readEntries(map: Mapping, object: JsonObject, depth: number, offsets: Layout["children"]): JsonObject {
    let hasKind = false;
    for (let i = 0; i < map.items.length; i += 2) {
      const key = map.items[i] as Node;
      const value = map.items[i + 1] as Node;
      if (isMergeKey(key)) {
        this.merge(value, object, depth + 1, offsets);
        continue;
      }
      const name = this.readKey(key);
      if (name === "kind" && depth === 0 && map.isBlock) {
        if (hasKind)
          throw new Fault(key.offset, 'a second "kind" would replace the object above. Put "---" between objects.');
        hasKind = true;
      }
      offsets?.set(name, key.offset);
      setOwn(object, name, this.read(value, depth + 1, name));
    }
    return object;
  }

  private merge(source: Node, object: JsonObject, depth: number, offsets: Layout["children"]): void {
    if (depth > LIMITS.depth) throw tooDeep(source.offset);
    const mergeMap = (node: Node): void => {
      if (node.type !== "map") throw new Fault(source.offset, 'a merge key ("<<") takes a map, or a list of maps.');
      this.visit(node);
      this.readEntries(node, object, depth, offsets);
    };
    // In a list, the first map wins.
    for (const node of source.type === "list" ? [...source.items].reverse() : [source]) {
      if (node.type === "alias") this.expand(node, mergeMap);
      else mergeMap(node);
    }
  }

  private readKey(node: Node): string {
    if (node.type === "alias") return this.expand(node, (target) => this.readKey(target));
    this.visit(node);
    if (node.type !== "scalar") {
      const hint = "If this is a template ({{ ... }}), render it first.";
      throw new Fault(node.offset, `a map or list cannot be a key. ${hint}`);
    }
    if (node.isPlain && node.text.startsWith("\u00a0")) {
      throw new Fault(node.offset, "a no-break space is not indentation. Use spaces.");
    }
    const value = scalarValue(node);
    if (value === null) throw new Fault(node.offset, "a key cannot be empty or null. If it is text, put it in quotes.");
    return typeof value === "number" || typeof value === "bigint" ? keyOfNumber(value, node.text) : String(value);
  }

  /** Reads an alias's node afresh, so that no two places in the result share an object. */
  private expand<T>(alias: Alias, read: (target: Node) => T): T {
    const { offset } = alias;
    const target = this.targets.get(alias) ?? this.anchors.get(alias.name);
    if (!target) {
      throw new Fault(
        offset,
        "this alias (*) has no anchor (&) before it in its document. If it is text, put it in quotes.",
      );
    }
    if (this.expanding.has(target)) throw new Fault(offset, "this alias refers to a value that contains it.");
    // An anchor may be defined again later, which must not change what this alias meant.
    this.targets.set(alias, target);
    if (this.expanding.size === 0) this.aliasOffset = offset;
    this.expanding.add(target);
    const value = read(target);
    this.expanding.delete(target);
    return value;
  }

  private visit(node: Exclude<Node, Alias>): void {
    const { spent } = this;
    if (++spent.values > MANIFEST_LIMITS.values) {
      throw tooLarge(node.offset, `the manifest has over ${MANIFEST_LIMITS.values} values. Split it into several.`);
    }
    if (this.expanding.size === 0) {
      if (node.properties?.anchor) this.anchors.set(node.properties.anchor, node);
      return;
    }
    spent.aliasedSize += node.type === "scalar" ? node.text.length : 0;
    if (++spent.aliasedValues > MANIFEST_LIMITS.aliasedValues || spent.aliasedSize > MANIFEST_LIMITS.aliasedSize) {
      const limit = `${MANIFEST_LIMITS.aliasedValues} values or ${MANIFEST_LIMITS.aliasedSize / 2 ** 20} MiB`;
      throw tooLarge(this.aliasOffset, `aliases expand to over ${limit}. Use fewer, or split the manifest.`);
    }
  }
}

function isMergeKey(key: Node): boolean {
  if (key.type !== "scalar" || key.text !== "<<") return false;
  return key.properties?.tag ? key.properties.tag === `${TAG}merge` : key.isPlain;
}

function jsonScalar(node: Scalar, mayRound: boolean): unknown {
  const value = scalarValue(node);
  if (typeof value !== "bigint") return value;
  if (mayRound) return Number(value);
  throw new Fault(node.offset, "this integer is beyond 2^53, so it would lose digits. Put it in quotes.");
}

function scalarValue(node: Scalar): ReturnType<typeof resolvePlain> {
  const { text: source, isPlain, offset } = node;
  const tag = node.properties?.tag;
  if (tag === BINARY) return decodeBinary(node);
  const taggedType = tag === undefined ? undefined : TYPE_OF_TAG.get(tag);
  if (tag !== undefined && taggedType === undefined) {
    if (source !== "" || !isPlain || tag === `${TAG}str`) return source;
    throw new Fault(offset, 'a value that starts with "!" is a tag, and its text would be lost. Put it in quotes.');
  }
  if (taggedType === undefined && !isPlain) return source;
  const value = resolvePlain(source);
  if (Number.isNaN(value)) throw new Fault(offset, "JSON has no infinity or NaN. If this is text, put it in quotes.");
  const fits = (typeof value === "bigint" ? "number" : typeof value) === taggedType;
  if (taggedType !== undefined && (!fits || (tag === `${TAG}int` && !Number.isInteger(Number(value))))) {
    throw new Fault(offset, "the value is not of the type that its tag (!!) names.");
  }
  return value;
}

function decodeBinary({ text, offset }: Scalar): string {
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)));
  } catch {
    throw new Fault(offset, "the value of !!binary is not base64.");
  }
}
