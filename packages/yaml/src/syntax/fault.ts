import { LIMITS, type Reason } from "@deploywright/model";

/** What is wrong at one place in the text. The message never quotes the text, which may be a Secret's. */
export class Fault extends Error {
  constructor(
    readonly offset: number,
    message: string,
    readonly reason: Reason = "BadRequest",
    readonly field?: string,
  ) {
    super(message);
  }
}

export function tooLarge(offset: number, message: string): Fault {
  return new Fault(offset, message, "RequestEntityTooLarge");
}

export function tooDeep(offset: number): Fault {
  return new Fault(offset, `this is nested deeper than ${LIMITS.depth} levels.`);
}

export function treeTooLarge(offset: number): Fault {
  return tooLarge(offset, "the document is too large for one syntax tree. Split it into several.");
}

/** An offset as editors show it. */
export function describePosition(text: string, offset: number): string {
  const starts = lineStarts(text);
  const line = lineAt(starts, offset);
  return `line ${line}, column ${offset - (starts[line - 1] ?? 0) + 1}`;
}

export function lineStarts(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return starts;
}

/** The line of an offset, counted from 1. */
export function lineAt(starts: readonly number[], offset: number): number {
  let low = 1;
  let high = starts.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((starts[middle] as number) <= offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

const PASTED: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, "this line is a Markdown code fence. Remove it."],
  [/^\s*\/[/*]/, 'neither JSON nor YAML has "//" or "/*" comments. Use "#", or remove it.'],
  [
    /^[ -]*\u00a0|:\u00a0/,
    "this line has a no-break space where a space belongs, as text from a web page does. Retype it.",
  ],
];

/** The likely cause of a syntax error, where its line shows a common accident of pasting. */
export function pastingAccident(text: string, offset: number): string | undefined {
  const start = text.lastIndexOf("\n", offset - 1) + 1;
  const [line = ""] = text.slice(start, start + 200).split("\n");
  return PASTED.find(([pattern]) => pattern.test(line))?.[1];
}
