import { LIMITS } from "@deploywright/core";
import { Composer, type CST, type ErrorCode, type ParsedNode, Parser } from "yaml";
import { Fault, tooLarge } from "./fault.js";
import { lexAsKubectl } from "./lexemes.js";
import { MANIFEST_LIMITS } from "./limits.js";

const QUOTE_IT = "If this is text, put it in quotes.";
const CHECK_INDENTATION = "Check the indentation";

// The yaml package's own messages quote the text.
const EXPLANATIONS: Partial<Record<ErrorCode, string>> = {
  ALIAS_PROPS: "an alias cannot have an anchor or a tag.",
  BAD_ALIAS: `an anchor (&) or alias (*) has no name. ${QUOTE_IT}`,
  BAD_DIRECTIVE: "a % directive is not understood.",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts no known escape. Double it, or use single quotes.",
  BAD_INDENT: `this does not line up with the entries around it, or a bracket is not closed. ${CHECK_INDENTATION}.`,
  BAD_SCALAR_START: `an unquoted value cannot start with this character. ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY: `a map or list cannot start here. ${CHECK_INDENTATION} of the next line, and quote a value that holds ": ".`,
  BLOCK_IN_FLOW: "a comma or closing bracket is missing, or a block entry stands inside [ ] or { }.",
  KEY_OVER_1024_CHARS: "a key is longer than 1024 characters.",
  MISSING_CHAR: `a closing quote or bracket, a comma, a "- " or a ": " is missing.`,
  MULTILINE_IMPLICIT_KEY: `a key runs over several lines. ${CHECK_INDENTATION}, and that a space follows each colon.`,
  TAB_AS_INDENT: "a tab is used as indentation. Use spaces.",
};
const UNEXPECTED = `this is not valid YAML or JSON here. ${CHECK_INDENTATION}, quotes and brackets.`;

// What a byte order mark in the wrong encoding, or a binary file, leaves in text.
const CONTROL_CHARACTER = /[^\t\n\x20-\uFFFF]/;

/** The root of each document's syntax tree, with every scalar still text; null for an empty document. */
export function* parseDocuments(text: string): Generator<ParsedNode | null> {
  const control = CONTROL_CHARACTER.exec(text)?.index ?? Infinity;
  let start = 0;
  // JSON objects may follow one another with no "---" between them.
  for (let end; (end = endOfJsonObject(text, start)) !== undefined; start = end) {
    yield* parseYaml(text.slice(start, end), start, control);
  }
  yield* parseYaml(text.slice(start), start, control);
}

/** The end of a JSON object at `start`, if another one follows it. */
function endOfJsonObject(text: string, start: number): number | undefined {
  const opening = /\s*\{\s*["}]/y;
  const opensAt = (offset: number): boolean => ((opening.lastIndex = offset), opening.test(text));
  if (!opensAt(start)) return undefined;
  for (let i = start, depth = 0, inString = false; i < text.length; i++) {
    const character = text[i];
    if (character === '"') inString = !inString;
    else if (inString) i += character === "\\" ? 1 : 0;
    else if (character === "'" || character === "#") return undefined;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return opensAt(i + 1) ? i + 1 : undefined;
  }
  return undefined;
}

function* parseYaml(text: string, base: number, controlAt: number): Generator<ParsedNode | null> {
  const parser = new Parser();
  let directives: CST.Token[] = [];
  let count = 0;

  // Each document is composed as soon as it ends, so that a fault is met while its document is the current one.
  function* compose(tokens: Iterable<CST.Token>): Generator<ParsedNode | null> {
    for (const token of tokens) {
      if (token.type === "error") throw new Fault(token.offset, UNEXPECTED);
      if (token.type === "directive") directives = [token];
      if (token.type !== "document") continue;
      const root = composeDocument([...directives, token]);
      [directives, count] = [[], 0];
      yield root;
    }
  }

  for (const { source, offset } of lexAsKubectl(text)) {
    parser.offset = base + offset;
    yield* compose(parser.next(source));
    if (parser.offset > controlAt) {
      const hint = "If the file is UTF-16, pass its bytes, not a string.";
      throw new Fault(controlAt, `a control character cannot stand in YAML. ${hint}`);
    }
    if (parser.stack.length > LIMITS.depth + 2) throw tooDeep(parser.offset);
    if (++count > MANIFEST_LIMITS.tokensInDocument) {
      throw tooLarge(parser.offset, `the document has over ${MANIFEST_LIMITS.tokensInDocument} tokens. Split it.`);
    }
  }
  yield* compose(parser.end());
}

export function tooDeep(offset: number): Fault {
  return new Fault(offset, `this is nested deeper than ${LIMITS.depth} levels.`);
}

function composeDocument(tokens: CST.Token[]): ParsedNode | null {
  const composer = new Composer({ schema: "failsafe", merge: false, resolveKnownTags: false, uniqueKeys: false });
  let first: Fault | undefined;
  // Left alone it would collect an Error for every fault, which a hostile text has by the hundred thousand.
  Object.assign(composer, {
    onError(source: number | number[] | { offset: number }, code: ErrorCode, message: string, isWarning?: boolean) {
      if (isWarning || message.startsWith("Comments must be separated")) return;
      const offset = typeof source === "number" ? source : Array.isArray(source) ? source[0] : source.offset;
      first ??= new Fault(offset ?? 0, EXPLANATIONS[code] ?? UNEXPECTED);
    },
  });
  const [document] = composer.compose(tokens);
  const [error] = document?.errors ?? [];
  if (first ?? error) throw first ?? new Fault(error?.pos[0] ?? 0, UNEXPECTED);
  return document?.contents ?? null;
}
