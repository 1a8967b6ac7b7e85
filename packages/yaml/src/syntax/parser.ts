// YAML as kubectl reads it, which is laxer than YAML 1.2 in ways that real manifests rely on: indentation does not count
// inside quotes and brackets, `[-f, -, localhost:]` holds three strings, and `|` may stand below its key. The `yaml` and
// js-yaml packages refuse these and have no options for them, and neither stops at a limit on a document's size.
import { LIMITS } from "@deploywright/model";
import { Cursor } from "./cursor.js";
import { tooDeep, treeTooLarge } from "./fault.js";
import { MANIFEST_LIMITS } from "./limits.js";
import { readBlockScalar, readPlain, readQuoted } from "./scalars.js";
import { type List, type Mapping, type Node, type Properties, type Scalar, STANDARD_TAG } from "./tree.js";

const NAME = /[&*](?:([\w-]+)(?=:[ \t\n])|([^ \t\n,[\]{}]+))/y;
const TAG = /!<([^ \t\n>]+)>|(![\w-]*!|!)([^ \t\n,[\]{}]*)/y;
const LONGEST_KEY = 1024;

/** What a node follows: a key's colon or `---`, a dash, or the `?` or `:` of an explicit entry. */
type Place = "value" | "item" | "explicit";

/** Reads one document. `parent` is always the column of the block collection around a node, or -1. */
export class Parser {
  private nodes = 0;
  private depth = 0;

  constructor(
    private readonly cursor: Cursor,
    private readonly tagPrefixes: ReadonlyMap<string, string>,
  ) {}

  readBlockNode(parent: number, place: Place, above?: Properties): Node {
    const cursor: Cursor = this.cursor;
    const before = cursor.offset;
    cursor.skip();
    const { offset, lineStart } = cursor;
    const indentation = cursor.indentation();
    if (cursor.isAtDocumentEnd() || (indentation !== -1 && !this.belongsUnder(parent, indentation, place))) {
      return this.attach(above, this.scalar(before, "", true));
    }
    const opening = (): number => {
      if (indentation === -1 && place === "value") cursor.fail("blockOnKeyLine", offset);
      if (indentation !== -1 && lineStart + indentation !== offset) cursor.fail("tab", lineStart + indentation);
      return offset - lineStart;
    };
    if (cursor.isAtIndicator("-")) return this.attach(above, this.readBlockList(opening(), parent));
    if (cursor.isAtIndicator("?")) return this.attach(above, this.readBlockMap(opening(), offset));

    const own = this.readProperties();
    if (own && "#\n".includes(cursor.peek())) return this.readBlockNode(parent, place, this.combine(above, own));
    if (cursor.peek() === "|" || cursor.peek() === ">") {
      const scalar = this.scalar(cursor.offset, readBlockScalar(cursor, parent), false);
      return this.attach(this.combine(above, own), scalar);
    }
    const node = this.attach(own, this.readInline(parent, false));
    if (!this.isAtColon()) return this.attach(above, node);
    const column = opening();
    this.checkKey(offset);
    return this.attach(above, this.readBlockMap(column, offset, node));
  }

  /** A list may stand as far left as its key, and so may a block scalar's header. */
  private belongsUnder(parent: number, indentation: number, place: Place): boolean {
    if (indentation !== parent) return indentation > parent;
    return (place !== "item" && this.cursor.isAtIndicator("-")) || "|>".includes(this.cursor.peek());
  }

  private readBlockList(column: number, parent: number): List {
    const cursor: Cursor = this.cursor;
    const list = this.open<List>({ type: "list", offset: cursor.offset, properties: undefined, items: [] });
    do {
      if (!cursor.isAtIndicator("-")) {
        if (column === parent) break;
        cursor.fail("indentation", cursor.lineStart);
      }
      cursor.offset++;
      list.items.push(this.readBlockNode(column, "item"));
    } while (this.hasNextEntry(column));
    this.depth--;
    return list;
  }

  private readBlockMap(column: number, offset: number, firstKey?: Node): Mapping {
    const cursor: Cursor = this.cursor;
    const map = this.open<Mapping>({ type: "map", offset, properties: undefined, items: [], isBlock: true });
    do {
      let key = map.items.length === 0 ? firstKey : undefined;
      const isExplicit = !key && cursor.isAtIndicator("?");
      if (isExplicit) cursor.offset++;
      key ??= isExplicit ? this.readBlockNode(column, "explicit") : this.readKey(column);
      if (isExplicit && !(this.hasNextEntry(column) && cursor.isAtIndicator(":"))) {
        map.items.push(key, this.scalar(key.offset, "", true));
        continue;
      }
      cursor.offset++;
      map.items.push(key, this.readBlockNode(column, isExplicit ? "explicit" : "value"));
    } while (this.hasNextEntry(column));
    this.depth--;
    return map;
  }

  /** Moves to the next token, and tells whether it starts another entry of the collection at that column. */
  private hasNextEntry(column: number): boolean {
    const cursor: Cursor = this.cursor;
    cursor.skip();
    if (cursor.isAtDocumentEnd()) return false;
    const indentation = cursor.indentation();
    if (indentation === -1) cursor.fail("unexpected");
    if (cursor.lineStart + indentation !== cursor.offset) cursor.fail("tab", cursor.lineStart + indentation);
    if (indentation > column) cursor.fail("indentation", cursor.lineStart);
    return indentation === column;
  }

  /** A key that is not the first of its map. It leaves the cursor at the colon. */
  private readKey(column: number): Node {
    const { offset } = this.cursor;
    if (this.cursor.isAtIndicator("-")) this.cursor.fail("indentation", this.cursor.lineStart);
    const key = this.attach(this.readProperties(), this.readInline(column - 1, false));
    if (!this.isAtColon()) this.cursor.fail("missing", offset);
    this.checkKey(offset);
    return key;
  }

  private isAtColon(): boolean {
    this.cursor.offset = this.cursor.afterBlanks(this.cursor.offset);
    return this.cursor.isAtIndicator(":");
  }

  private checkKey(start: number): void {
    if (start < this.cursor.lineStart) this.cursor.fail("multilineKey", start);
    if (this.cursor.offset - start > LONGEST_KEY) this.cursor.fail("longKey", start);
  }

  /** Any node but a block collection or a block scalar. */
  private readInline(parent: number, inFlow: boolean): Node {
    const cursor: Cursor = this.cursor;
    const { offset } = cursor;
    const first = cursor.peek();
    if (first === '"' || first === "'") return this.scalar(offset, readQuoted(cursor), false);
    if (first === "[" || first === "{") return this.readFlowCollection();
    if (first === "*") return this.count({ type: "alias", offset, properties: undefined, name: this.readName() });
    if (!inFlow && "]}#\n".includes(first)) cursor.fail("unexpected");
    if ("@`%|>".includes(first) || (first === "," && !inFlow)) cursor.fail("reservedStart");
    if (cursor.isAtIndicator("-") || cursor.isAtIndicator("?")) cursor.fail(inFlow ? "blockInFlow" : "blockOnKeyLine");
    return this.scalar(offset, readPlain(cursor, parent, inFlow), true);
  }

  private readFlowCollection(): List | Mapping {
    const cursor: Cursor = this.cursor;
    const { offset } = cursor;
    const close = cursor.peek() === "[" ? "]" : "}";
    const collection = this.open<List | Mapping>(
      close === "]" ? { type: "list", offset, properties: undefined, items: [] } : flowMap(offset, []),
    );
    cursor.offset++;
    while (this.peekInFlow(offset) !== close) {
      if (",]}".includes(cursor.peek())) cursor.fail("unexpected");
      this.readFlowEntry(collection);
      const next = this.peekInFlow(offset);
      if (next === ",") cursor.offset++;
      else if (next !== close) cursor.fail(next === ":" ? "blockInFlow" : "missing");
    }
    cursor.offset++;
    this.depth--;
    return collection;
  }

  private readFlowEntry({ type, items, offset: opening }: List | Mapping): void {
    const cursor: Cursor = this.cursor;
    const { offset } = cursor;
    const isExplicit = cursor.peek() === "?";
    if (isExplicit) cursor.offset++;
    const key = this.readFlowNode(opening);
    const hasValue = this.peekInFlow(opening) === ":";
    if (type === "list" && !isExplicit) {
      if (hasValue) this.checkKey(offset);
      else {
        items.push(key);
        return;
      }
    }
    if (hasValue) cursor.offset++;
    const value = hasValue ? this.readFlowNode(opening) : this.scalar(offset, "", true);
    if (type === "map") items.push(key, value);
    else items.push(this.count(flowMap(offset, [key, value])));
  }

  private readFlowNode(opening: number): Node {
    let properties: Properties | undefined;
    while ("&!".includes(this.peekInFlow(opening))) properties = this.combine(properties, this.readProperties());
    return this.attach(properties, this.readInline(-1, true));
  }

  /** The first character of the next token inside the bracket at `opening`. */
  private peekInFlow(opening: number): string {
    this.cursor.skip();
    if (this.cursor.isAtDocumentEnd()) this.cursor.fail("missing", opening);
    return this.cursor.peek();
  }

  /** An anchor and a tag, in either order, and the blanks after them. */
  private readProperties(): Properties | undefined {
    const cursor: Cursor = this.cursor;
    let properties: Properties | undefined;
    for (let first = cursor.peek(); first === "&" || first === "!"; first = cursor.peek()) {
      properties = this.combine(properties, first === "&" ? { anchor: this.readName() } : { tag: this.readTag() });
      if ("[{".includes(cursor.peek())) cursor.fail("missing");
      cursor.offset = cursor.afterBlanks(cursor.offset);
    }
    return properties;
  }

  private readName(): string {
    const [, beforeColon, name = beforeColon] = this.cursor.take(NAME) ?? [];
    return name ?? this.cursor.fail("nameless");
  }

  private readTag(): string {
    const { offset } = this.cursor;
    const [, verbatim, handle = "", suffix = ""] = this.cursor.take(TAG) ?? [];
    if (verbatim !== undefined) return verbatim;
    const prefix = this.tagPrefixes.get(handle) ?? (handle === "!!" ? STANDARD_TAG : handle === "!" ? "!" : undefined);
    if (prefix === undefined || (suffix === "" && handle !== "!")) this.cursor.fail("unexpected", offset);
    return prefix + suffix;
  }

  private combine(a: Properties | undefined, b: Properties | undefined): Properties | undefined {
    if (!a || !b) return a ?? b;
    if ((a.anchor && b.anchor) || (a.tag && b.tag)) this.cursor.fail("unexpected");
    return { ...a, ...b };
  }

  private attach(properties: Properties | undefined, node: Node): Node {
    if (!properties) return node;
    if (node.type === "alias") this.cursor.fail("aliasWithProperties", node.offset);
    node.properties = this.combine(properties, node.properties);
    return node;
  }

  private scalar(offset: number, text: string, isPlain: boolean): Scalar {
    return this.count({ type: "scalar", offset, properties: undefined, text, isPlain });
  }

  private open<T extends List | Mapping>(collection: T): T {
    if (this.depth++ > LIMITS.depth) throw tooDeep(collection.offset);
    return this.count(collection);
  }

  private count<T extends Node>(node: T): T {
    if (++this.nodes > MANIFEST_LIMITS.values) throw treeTooLarge(node.offset);
    return node;
  }
}

function flowMap(offset: number, items: Node[]): Mapping {
  return { type: "map", offset, properties: undefined, items, isBlock: false };
}
