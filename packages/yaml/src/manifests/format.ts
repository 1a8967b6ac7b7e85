import { attempt, DeploywrightError, isObject, type ObjectInput, type Result, toWire } from "@deploywright/model";
import { Document, Pair, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { resolvePlain } from "./scalar.js";

// Text that every YAML reader takes for itself when it is unquoted, or in a block.
const SAFELY_PLAIN = /^[A-Za-z/][\x20-\x7e]*$/;
const SAFELY_LITERAL = /^[\x21-\x7e][\x20-\x7e\n]*$/;
// The yaml package leaves these raw in quotes, where kubectl refuses them or takes them for line breaks.
const NEEDS_ESCAPE = /[\x7f-\x9f\u2028\u2029\uFEFF\uFFFE\uFFFF]/g;

/** Objects as YAML documents, which `parseManifests` and kubectl read back as the same objects. */
export function formatManifests(objects: readonly ObjectInput[]): Result<string> {
  return attempt(() => {
    if (!Array.isArray(objects) || !objects.every(isObject)) {
      throw new DeploywrightError("BadRequest", "formatManifests takes a list of objects");
    }
    return objects.map((object) => formatDocument(toWire(object))).join("---\n");
  });
}

function formatDocument(object: unknown): string {
  const document = new Document();
  document.contents = nodeOf(object);
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, singleQuote: false })
    .replace(NEEDS_ESCAPE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function nodeOf(value: unknown): Scalar | YAMLMap | YAMLSeq {
  if (Array.isArray(value)) return Object.assign(new YAMLSeq(), { items: value.map(nodeOf) });
  if (isObject(value)) {
    const items = Object.entries(value).map(([key, child]) => new Pair(textNode(key, false), nodeOf(child)));
    return Object.assign(new YAMLMap(), { items });
  }
  if (typeof value === "string") return textNode(value, true);
  const isHuge = Number.isInteger(value) && !Number.isSafeInteger(value);
  return Object.assign(new Scalar(value), isHuge ? { format: "EXP" } : {});
}

function textNode(text: string, mayBeBlock: boolean): Scalar {
  const node = new Scalar(text);
  if (mayBeBlock && text.includes("\n") && !/ $/m.test(text) && SAFELY_LITERAL.test(text)) node.type = "BLOCK_LITERAL";
  else if (!SAFELY_PLAIN.test(text) || resolvePlain(text) !== text) node.type = "QUOTE_DOUBLE";
  return node;
}
