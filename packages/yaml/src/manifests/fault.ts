import type { Reason } from "@deploywright/core";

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

/** An offset as editors show it. */
export function describePosition(text: string, offset: number): string {
  let line = 1;
  let lineStart = 0;
  for (let end = text.indexOf("\n"); end !== -1 && end < offset; end = text.indexOf("\n", end + 1)) {
    line++;
    lineStart = end + 1;
  }
  return `line ${line}, column ${offset - lineStart + 1}`;
}
