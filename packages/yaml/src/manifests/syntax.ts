import { LIMITS } from "@deploywright/model";
import { Composer, CST, type ErrorCode, type ParsedNode, Parser } from "yaml";
import { Fault, tooLarge } from "./fault.js";
import { type JsonSpan, opensJson, scanJson } from "./json.js";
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

// Below this, JSON goes through the YAML parser, whose errors have lines. Above, its syntax tree would be the limit.
const LARGE_JSON = 256 * 1024;
const EXACT_DIGITS = 15;

/** A document: the root of its syntax tree, with every scalar still text, or large JSON that is read already. */
export type ParsedDocument = { root: ParsedNode | null } | { json: unknown; values: number; offset: number };

export function* parseDocuments(text: string): Generator<ParsedDocument> {
  const control = CONTROL_CHARACTER.exec(text)?.index ?? Infinity;
  let start = 0;
  // JSON objects may follow one another with no "---" between them.
  for (let span; (span = scanJson(text, start)); start = span.end) {
    if (!opensJson(text, span.end) && text.slice(span.end).trim() !== "") break;
    const source = text.slice(start, span.end);
    const json = parseLargeJson(source, span);
    if (json) yield { json, values: span.values, offset: start + source.indexOf("{") };
    else yield* parseYaml(source, start, control);
  }
  yield* parseYaml(text.slice(start), start, control);
}

/** Undefined leaves the text to the YAML parser, which says what is wrong with it. */
function parseLargeJson(source: string, { depth, values, longestDigits }: JsonSpan): unknown {
  const isWithinLimits = depth <= LIMITS.depth && values <= MANIFEST_LIMITS.values && longestDigits <= EXACT_DIGITS;
  try {
    return source.length > LARGE_JSON && isWithinLimits ? JSON.parse(source) : undefined;
  } catch {
    return undefined;
  }
}

/** Roughly what a lexeme costs in memory once composed. The package builds double-quoted text a character at a time. */
function tokensIn(source: string): number {
  if (source.startsWith('"')) return 2 + source.length / 5;
  return source === ":" || source === "," ? 3 : source.length === 1 && "[{-?".includes(source) ? 7 : 1;
}

function* parseYaml(text: string, base: number, controlAt: number): Generator<ParsedDocument> {
  const parser = new Parser();
  let directives: CST.Token[] = [];
  let count = 0;

  // Each document is composed as soon as it ends, so that a fault is met while its document is the current one.
  function* compose(tokens: Iterable<CST.Token>): Generator<ParsedDocument> {
    for (const token of tokens) {
      if (token.type === "error") throw new Fault(token.offset, UNEXPECTED);
      if (token.type === "directive") directives = [token];
      if (token.type !== "document") continue;
      const root = composeDocument([...directives, token]);
      [directives, count] = [[], 0];
      yield { root };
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
    if (source !== CST.SCALAR && (count += tokensIn(source)) > MANIFEST_LIMITS.tokensInDocument) {
      throw tooLarge(parser.offset, "the document is too large for one syntax tree. Split it into several.");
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
