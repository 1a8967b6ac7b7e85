import { type JsonObject, LIMITS, setOwn } from "@deploywright/model";
import { type Alias, isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { Fault, tooLarge } from "./fault.js";
import { MANIFEST_LIMITS } from "./limits.js";
import { keyOfNumber, resolvePlain } from "./scalar.js";
import { type ParsedDocument, tooDeep } from "./syntax.js";

const TAG = "tag:yaml.org,2002:";
const TYPE_OF_TAG = new Map([
  [`${TAG}int`, "number"],
  [`${TAG}float`, "number"],
  [`${TAG}bool`, "boolean"],
  [`${TAG}null`, "object"],
]);
// A CRD's bounds are floats to the server too, and generators write the ends of int64 there.
const MAY_ROUND = new Set(["maximum", "minimum"]);

/** Turns syntax trees into JSON as kubectl does. One reader serves one text, and holds its budgets. */
export class ValueReader {
  /** Where each map of the current document starts. */
  readonly offsets = new Map<unknown, number>();
  private readonly anchors = new Map<string, ParsedNode>();
  private readonly targets = new Map<Alias, ParsedNode>();
  private readonly expanding = new Set<ParsedNode>();
  private aliasOffset = 0;
  private spent = { documents: 0, values: 0, aliasedValues: 0, aliasedSize: 0 };

  readDocument(document: ParsedDocument): { value: unknown; offset: number } {
    for (const map of [this.offsets, this.anchors, this.targets]) map.clear();
    const offset = "json" in document ? document.offset : (document.root?.range[0] ?? 0);
    if (++this.spent.documents > MANIFEST_LIMITS.documents) {
      throw tooLarge(offset, `the manifest has over ${MANIFEST_LIMITS.documents} documents. Split it into several.`);
    }
    if ("root" in document) return { value: this.read(document.root, 0), offset };
    this.spend(document.values, offset);
    return { value: document.json, offset };
  }

  private spend(values: number, offset: number): void {
    if ((this.spent.values += values) <= MANIFEST_LIMITS.values) return;
    throw tooLarge(offset, `the manifest has over ${MANIFEST_LIMITS.values} values. Split it into several.`);
  }

  private read(node: ParsedNode | null, depth: number, key?: string): unknown {
    if (node === null) return null;
    if (isAlias(node)) return this.expand(node, (target) => this.read(target, depth, key));
    this.visit(node);
    if (isScalar(node)) return jsonScalar(node, key);
    if (depth > LIMITS.depth) throw tooDeep(node.range[0]);
    if (isSeq(node)) return (node.items as ParsedNode[]).map((item) => this.read(item, depth + 1));
    const object: JsonObject = {};
    if (depth < 6) this.offsets.set(object, node.range[0]);
    this.readEntries(node, object, depth);
    return object;
  }

  /** A later entry replaces an earlier one, whether it is written out or merged. */
  private readEntries(map: YAMLMap.Parsed, object: JsonObject, depth: number): void {
    let hasKind = false;
    for (const { key, value } of map.items) {
      if (isMergeKey(key)) {
        this.merge(value ?? key, object, depth + 1);
        continue;
      }
      const name = this.readKey(key);
      if (name === "kind" && depth === 0) {
        if (hasKind)
          throw new Fault(key.range[0], 'a second "kind" would replace the object above. Put "---" between objects.');
        hasKind = true;
      }
      setOwn(object, name, this.read(value, depth + 1, name));
    }
  }

  private merge(source: ParsedNode, object: JsonObject, depth: number): void {
    if (depth > LIMITS.depth) throw tooDeep(source.range[0]);
    const mergeMap = (node: ParsedNode): void => {
      if (!isMap(node)) throw new Fault(source.range[0], 'a merge key ("<<") takes a map, or a list of maps.');
      this.visit(node);
      this.readEntries(node, object, depth);
    };
    // In a list, the first map wins.
    for (const node of isSeq(source) ? [...(source.items as ParsedNode[])].reverse() : [source]) {
      if (isAlias(node)) this.expand(node, mergeMap);
      else mergeMap(node);
    }
  }

  private readKey(node: ParsedNode): string {
    if (isAlias(node)) return this.expand(node, (target) => this.readKey(target));
    this.visit(node);
    if (!isScalar(node)) {
      const hint = "If this is a template ({{ ... }}), render it first.";
      throw new Fault(node.range[0], `a map or list cannot be a key. ${hint}`);
    }
    if (node.type === "PLAIN" && node.source.startsWith("\u00a0")) {
      throw new Fault(node.range[0], "a no-break space is not indentation. Use spaces.");
    }
    const value = scalarValue(node);
    if (value === null)
      throw new Fault(node.range[0], "a key cannot be empty or null. If it is text, put it in quotes.");
    return typeof value === "number" ? keyOfNumber(value, node.source) : String(value);
  }

  /** Reads an alias's node afresh, so that no two places in the result share an object. */
  private expand<T>(alias: Alias.Parsed, read: (target: ParsedNode) => T): T {
    const [offset] = alias.range;
    const target = this.targets.get(alias) ?? this.anchors.get(alias.source);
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

  private visit(node: Exclude<ParsedNode, Alias.Parsed>): void {
    const { spent } = this;
    this.spend(1, node.range[0]);
    if (this.expanding.size === 0) {
      if (node.anchor) this.anchors.set(node.anchor, node);
      return;
    }
    spent.aliasedSize += isScalar(node) ? node.source.length : 0;
    if (++spent.aliasedValues > MANIFEST_LIMITS.aliasedValues || spent.aliasedSize > MANIFEST_LIMITS.aliasedSize) {
      const limit = `${MANIFEST_LIMITS.aliasedValues} values or ${MANIFEST_LIMITS.aliasedSize / 2 ** 20} MiB`;
      throw tooLarge(this.aliasOffset, `aliases expand to over ${limit}. Use fewer, or split the manifest.`);
    }
  }
}

function isMergeKey(key: ParsedNode): boolean {
  return isScalar(key) && key.source === "<<" && (key.tag ? key.tag === `${TAG}merge` : key.type === "PLAIN");
}

function jsonScalar(node: Scalar.Parsed, key: string | undefined): unknown {
  const value = scalarValue(node);
  if (typeof value !== "bigint") return value;
  if (key !== undefined && MAY_ROUND.has(key)) return Number(value);
  throw new Fault(node.range[0], "this integer is beyond 2^53, so it would lose digits. Put it in quotes.");
}

function scalarValue(node: Scalar.Parsed): ReturnType<typeof resolvePlain> {
  const { source, tag, type, range } = node;
  if (tag === `${TAG}binary`) return decodeBinary(node);
  const taggedType = tag === undefined ? undefined : TYPE_OF_TAG.get(tag);
  if (tag !== undefined && taggedType === undefined) {
    if (source !== "" || type !== "PLAIN" || tag === `${TAG}str`) return source;
    throw new Fault(range[0], 'a value that starts with "!" is a tag, and its text would be lost. Put it in quotes.');
  }
  if (taggedType === undefined && type !== "PLAIN") return flattened(source);
  const value = resolvePlain(source);
  if (Number.isNaN(value)) throw new Fault(range[0], "JSON has no infinity or NaN. If this is text, put it in quotes.");
  const fits = (typeof value === "bigint" ? "number" : typeof value) === taggedType;
  if (taggedType !== undefined && (!fits || (tag === `${TAG}int` && !Number.isInteger(Number(value))))) {
    throw new Fault(range[0], "the value is not of the type that its tag (!!) names.");
  }
  return value;
}

function decodeBinary({ source, range }: Scalar.Parsed): string {
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(source), (character) => character.charCodeAt(0)));
  } catch {
    throw new Fault(range[0], "the value of !!binary is not base64.");
  }
}

/** Matching makes V8 join the pieces that a string was built from, which otherwise take 32 times its size. */
function flattened(text: string): string {
  /./.test(text);
  return text;
}
