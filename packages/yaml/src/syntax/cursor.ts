import { Fault } from "./fault.js";
import { PROBLEMS } from "./problems.js";

export const TAB = 9;
export const NEWLINE = 10;
export const SPACE = 32;
export const HASH = 35;

/** A place in text that ends with a line break, and has no other kind than "\n". */
export class Cursor {
  offset = 0;
  lineStart = 0;
  private readonly margin = { lineStart: -1, spaces: 0, end: 0 };

  constructor(readonly text: string) {}

  /** The next character, or "" at the end. */
  peek(): string {
    return this.text.charAt(this.offset);
  }

  /** Whether the next character is this one, with white space after it. */
  isAtIndicator(indicator: string): boolean {
    return this.peek() === indicator && this.isBlankAt(this.offset + 1);
  }

  isBlankAt(offset: number): boolean {
    return this.text.charCodeAt(offset) <= SPACE;
  }

  /** Whether `---` or `...` stands at the start of the line that begins there. */
  isMarkerAt(lineStart: number): boolean {
    const { text } = this;
    return (text.startsWith("---", lineStart) || text.startsWith("...", lineStart)) && this.isBlankAt(lineStart + 3);
  }

  isAtDocumentEnd(): boolean {
    return this.offset >= this.text.length || (this.offset === this.lineStart && this.isMarkerAt(this.offset));
  }

  /** The end of the spaces that start there. */
  private afterSpaces(offset: number): number {
    while (this.text.charCodeAt(offset) === SPACE) offset++;
    return offset;
  }

  /** The end of the spaces and tabs that start there. */
  afterBlanks(offset: number): number {
    for (let code = this.text.charCodeAt(offset); code === SPACE || code === TAB;)
      code = this.text.charCodeAt(++offset);
    return offset;
  }

  /**
   * How many spaces a line starts with, and where its white space ends. Indentation is half of a CRD's text and is asked
   * for several times, so the last answer is kept. The next call overwrites it.
   */
  marginOf(lineStart: number): { readonly spaces: number; readonly end: number } {
    const { margin } = this;
    if (margin.lineStart !== lineStart) {
      margin.lineStart = lineStart;
      margin.spaces = this.afterSpaces(lineStart) - lineStart;
      margin.end = this.afterBlanks(lineStart + margin.spaces);
    }
    return margin;
  }

  /** Moves past white space and comments. */
  skip(): void {
    const { text } = this;
    for (; this.offset < text.length; this.lineStart = ++this.offset) {
      this.offset = this.offset === this.lineStart ? this.marginOf(this.offset).end : this.afterBlanks(this.offset);
      const code = text.charCodeAt(this.offset);
      if (code === HASH) this.offset = text.indexOf("\n", this.offset);
      else if (code !== NEWLINE) return;
    }
  }

  /** The spaces that the line starts with, if only white space stands before the cursor. Else -1. */
  indentation(): number {
    const { spaces, end } = this.marginOf(this.lineStart);
    return end === this.offset ? spaces : -1;
  }

  /** Moves past what a sticky pattern matches here, within the line. */
  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    const match = pattern.exec(this.text);
    if (match) this.offset = pattern.lastIndex;
    return match;
  }

  fail(problem: keyof typeof PROBLEMS, offset = this.offset): never {
    throw new Fault(offset, PROBLEMS[problem]);
  }
}
