import { Cursor } from "./cursor.js";
import { Fault } from "./fault.js";
import { Parser } from "./parser.js";
import type { Node } from "./tree.js";

// What a byte order mark in the wrong encoding, or a binary file, leaves in text.
const CONTROL_CHARACTER = /[^\t\n\x20-\uFFFF]/;
const DIRECTIVE = /%(?:TAG[ \t]+(\S+)[ \t]+(\S+)|YAML[ \t]+\d+\.\d+|(?!TAG\b|YAML\b))[^\n]*/y;
const OPENS_JSON = /\{\s*["}]/y;

/** The tree of each document, one at a time, so that a fault is met while its document is the current one. */
export function* parseDocuments(text: string): Generator<Node> {
  const cursor: Cursor = new Cursor(text.endsWith("\n") ? text : `${text}\n`);
  const control = CONTROL_CHARACTER.exec(text)?.index ?? Infinity;
  for (;;) {
    let root: Node | undefined;
    try {
      root = readDocument(cursor);
    } catch (error) {
      // A control character in the same document is the likelier cause.
      const end = text.indexOf("\n---", cursor.offset);
      if (!(error instanceof Fault) || control > (end === -1 ? text.length : end)) throw error;
      cursor.fail("controlCharacter", control);
    }
    if (control < cursor.offset) cursor.fail("controlCharacter", control);
    if (!root) return;
    yield root;
  }
}

function readDocument(cursor: Cursor): Node | undefined {
  const tagPrefixes = new Map<string, string>();
  let directive: number | undefined;
  for (cursor.skip(); cursor.offset === cursor.lineStart; cursor.skip()) {
    if (cursor.peek() === "%") {
      directive = cursor.offset;
      const [, handle, prefix] = cursor.take(DIRECTIVE) ?? cursor.fail("directive");
      if (handle && prefix) tagPrefixes.set(handle, prefix);
    } else if (cursor.peek() === "." && cursor.isAtDocumentEnd()) cursor.offset += 3;
    else break;
  }
  const isMarked = cursor.peek() === "-" && cursor.isAtDocumentEnd();
  if (directive !== undefined && !isMarked) cursor.fail("directive", directive);
  if (cursor.peek() === "") return undefined;
  if (isMarked) cursor.offset += 3;

  const isJson = opensJson(cursor);
  const root = new Parser(cursor, tagPrefixes).readBlockNode(-1, "value");
  cursor.skip();
  // JSON objects may follow one another with no "---" between them.
  if (!cursor.isAtDocumentEnd() && !(isJson && opensJson(cursor))) cursor.fail("unexpected");
  return root;
}

function opensJson({ text, offset }: Cursor): boolean {
  OPENS_JSON.lastIndex = offset;
  return OPENS_JSON.test(text);
}
