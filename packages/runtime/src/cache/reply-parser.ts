import { getIn, isObject, type JsonObject, parseJson } from "@deploywright/model";
import type { FieldsInterner } from "./interner.js";

const START = '"fieldsV1":{';
/** What follows a tree in its entry: the entry's end, or another of its fields. No key in a tree has two letters first. */
const END = /\}(?:\},\{|\}\]|,"[a-z]{2})/g;

/** In characters. When the table fills it starts again. */
export const TEXT_LIMIT = 1_000_000;

/**
 * Parses a server's lists and watch events for a cache. The trees of managedFields are half of the work, and most
 * have been seen before, so they are cut out of the text and looked up.
 */
export class ReplyParser {
  private readonly trees = new Map<string, JsonObject>();
  private size = 0;

  constructor(private readonly interner: FieldsInterner) {}

  /** What `parseJson` gives, but that the trees may be the interner's. */
  readonly parse = (text: string): unknown => {
    const trees: JsonObject[] = [];
    let rest = "";
    let from = 0;
    for (let at = text.indexOf(START); at !== -1; at = text.indexOf(START, END.lastIndex)) {
      const start = (END.lastIndex = at + START.length - 1);
      const end = END.exec(text)?.index;
      if (end === undefined) break;
      const tree = this.treeOf(text.slice(start, end + 1));
      if (tree === undefined) continue;
      rest += text.slice(from, start) + String(trees.push(tree) - 1);
      from = end + 1;
    }
    if (trees.length === 0) return parseJson(text);
    const reply = parseJson(rest + text.slice(from));
    // An object may also hold such a tree elsewhere, as in a copy of another object.
    return putBack(reply, trees) ? reply : parseJson(text);
  };

  private treeOf(text: string): JsonObject | undefined {
    const known = this.trees.get(text);
    if (known) return known;
    const tree = this.interner.treeLike(parseJson(text));
    if (tree === undefined) return undefined;
    if ((this.size += text.length) > TEXT_LIMIT) {
      this.trees.clear();
      this.size = text.length;
    }
    // As a key, `text` itself would keep the whole reply alive, of which it is a slice.
    this.trees.set(` ${text}`.slice(1), tree);
    return tree;
  }
}

/** Puts each tree in the place of its number. Returns whether all of them belong to managedFields. */
function putBack(reply: unknown, trees: readonly JsonObject[]): boolean {
  const items = getIn(reply, ["items"]);
  let next = 0;
  for (const object of Array.isArray(items) ? items : [getIn(reply, ["object"])]) {
    const entries = getIn(object, ["metadata", "managedFields"]);
    for (const entry of Array.isArray(entries) ? entries : [])
      if (isObject(entry) && entry.fieldsV1 === next) entry.fieldsV1 = trees[next++];
  }
  return next === trees.length;
}
