// The text of each style of scalar. `parent` is the column of the collection that holds it, or -1.
import { LIMITS } from "@deploywright/model";
import { type Cursor, HASH, NEWLINE, SPACE } from "./cursor.js";
import { treeTooLarge } from "./fault.js";

const COLON = 58;
const FLOW_INDICATORS = ",[]{}";

/** What a run of line breaks stands for in folded text. */
function fold(breaks: number): string {
  return breaks === 1 ? " " : "\n".repeat(breaks - 1);
}

/** Unquoted text. Inside brackets its indentation does not count, and a colon is text unless a space follows. */
export function readPlain(cursor: Cursor, parent: number, inFlow: boolean): string {
  const { text } = cursor;
  let value = readPlainLine(cursor, inFlow);
  for (;;) {
    let next = cursor.afterBlanks(cursor.offset);
    let lineStart = next;
    let breaks = 0;
    for (; text.charCodeAt(next) === NEWLINE; breaks++) {
      lineStart = next + 1;
      next = cursor.marginOf(lineStart).end;
    }
    if (breaks === 0 || next >= text.length || text.charCodeAt(next) === HASH) return value;
    if ((!inFlow && cursor.marginOf(lineStart).spaces <= parent) || cursor.isMarkerAt(lineStart)) return value;
    if (endsPlain(cursor, next, inFlow)) return value;
    cursor.offset = next;
    cursor.lineStart = lineStart;
    value += fold(breaks) + readPlainLine(cursor, inFlow);
  }
}

function endsPlain(cursor: Cursor, offset: number, inFlow: boolean): boolean {
  if (cursor.text.charCodeAt(offset) === COLON) return cursor.isBlankAt(offset + 1);
  return inFlow && FLOW_INDICATORS.includes(cursor.text.charAt(offset));
}

function readPlainLine(cursor: Cursor, inFlow: boolean): string {
  const { text, offset: start } = cursor;
  let end = start;
  for (let i = start; ; i++) {
    const code = text.charCodeAt(i);
    if (code === NEWLINE || (code === HASH && end < i)) break;
    if (code <= SPACE) continue;
    if ((code === COLON || inFlow) && endsPlain(cursor, i, inFlow)) break;
    end = i + 1;
  }
  cursor.offset = end;
  return text.slice(start, end);
}

const IN_SINGLE_QUOTES = /''?|[ \t\n]{2,}|\n/g;
const IN_DOUBLE_QUOTES = /"|\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|\n[ \t\n]*|[^])|[ \t\n]{2,}|\n/g;
const ESCAPE_LETTERS = "0abt\tnvfre \"'/\\N_LP";
const ESCAPED = "\0\x07\b\t\t\n\v\f\r\x1b \"'/\\\x85\xa0\u2028\u2029";
const PIECES_HELD = 4096;

/** Text in single or double quotes, where indentation does not count. */
export function readQuoted(cursor: Cursor): string {
  const { text, offset: start } = cursor;
  const quote = cursor.peek();
  const special = quote === "'" ? IN_SINGLE_QUOTES : IN_DOUBLE_QUOTES;
  // Text that is built a piece at a time takes 32 bytes for each, until it is joined.
  let joined = "";
  let pieces: string[] = [];
  special.lastIndex = ++cursor.offset;
  for (;;) {
    const { 0: found, index } = special.exec(text) ?? cursor.fail("missing", start);
    pieces.push(text.slice(cursor.offset, index));
    cursor.offset = special.lastIndex;
    if (found === quote) break;
    if (found.includes("\n")) {
      cursor.lineStart = index + found.lastIndexOf("\n") + 1;
      if (cursor.isAtDocumentEnd()) cursor.fail("missing", start);
    }
    pieces.push(meaningOf(found) ?? cursor.fail("escape", index));
    if (pieces.length < PIECES_HELD) continue;
    joined += pieces.join("");
    pieces = [];
  }
  // A quote that is left open ends at the next one, which opens other text.
  if (cursor.lineStart > start && !" \t\n,]}:#".includes(cursor.peek())) cursor.fail("missing", start);
  joined += pieces.join("");
  if (joined.length > LIMITS.objectSize) throw treeTooLarge(start);
  return joined;
}

/** What white space or an escape in quotes stands for. */
function meaningOf(found: string): string | undefined {
  if (found === "''") return "'";
  const breaks = found.includes("\n") ? found.split("\n").length - 1 : 0;
  if (!found.startsWith("\\")) return breaks === 0 ? found : fold(breaks);
  if (breaks > 0) return "\n".repeat(breaks - 1);
  if (found.length === 2) return ESCAPED[ESCAPE_LETTERS.indexOf(found.charAt(1))];
  const code = parseInt(found.slice(2), 16);
  return code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
}

const BLOCK_HEADER = /([|>])(?:([+-])([1-9])?|([1-9])([+-])?)?[ \t]*(?:#[^\n]*)?/y;

/** The lines under a `|` or `>`. It leaves the cursor at the start of the line after them. */
export function readBlockScalar(cursor: Cursor, parent: number): string {
  const [, style, chompFirst, digitLast, digit = digitLast, chomp = chompFirst] = cursor.take(BLOCK_HEADER) ?? [];
  if (cursor.peek() !== "\n") cursor.fail("unexpected");
  const lines = readIndentedLines(
    cursor,
    parent,
    digit === undefined ? undefined : Math.max(parent, 0) + Number(digit),
  );
  let count = lines.length;
  while (count > 0 && lines[count - 1] === "") count--;
  const trailing = lines.splice(count).length;
  const body = style === "|" ? lines.join("\n") : foldLines(lines);
  if (chomp === "-") return body;
  return body + "\n".repeat((count > 0 ? 1 : 0) + (chomp === "+" ? trailing : 0));
}

/** Without a stated indentation, the first line that is not blank sets it. */
function readIndentedLines(cursor: Cursor, parent: number, indentation: number | undefined): string[] {
  const { text } = cursor;
  const lines: string[] = [];
  let least = Math.max(parent + 1, 1);
  let start = cursor.offset + 1;
  while (start < text.length) {
    const { spaces } = cursor.marginOf(start);
    const end = text.indexOf("\n", start + spaces);
    const isBlank = start + spaces === end;
    least = Math.max(least, spaces);
    if (!isBlank) indentation ??= least;
    if (!isBlank && spaces < (indentation as number)) break;
    lines.push(text.slice(start + (indentation ?? spaces), end));
    start = end + 1;
  }
  cursor.offset = cursor.lineStart = start;
  return lines;
}

/** Joins lines with spaces, but for those that are indented further. */
function foldLines(lines: readonly string[]): string {
  const pieces: string[] = [];
  let breaks = 0;
  let previousFolds = false;
  for (const line of lines) {
    if (line !== "") {
      const folds = line.charCodeAt(0) > SPACE;
      pieces.push(folds && previousFolds ? fold(breaks) : "\n".repeat(breaks), line);
      previousFolds = folds;
      breaks = 0;
    }
    breaks++;
  }
  return pieces.join("");
}
