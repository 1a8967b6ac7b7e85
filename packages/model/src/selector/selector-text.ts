import { DeploywrightError } from "../error/error.js";
import { quote } from "../error/printable.js";
import { LIMITS } from "../object/limits.js";

type Subject = "label" | "field";

/** The error for a selector that the API server would refuse. */
export function badSelector(subject: Subject, problem: string, text?: string): DeploywrightError {
  const message = `bad ${subject} selector${text === undefined ? "" : ` ${quote(text)}`}: ${problem}`;
  return new DeploywrightError("BadRequest", message, { field: `${subject}Selector` });
}

/** Refuses what is not text, or is past the limit, before any work is spent on it. */
export function checkSelectorText(subject: Subject, text: unknown): void {
  if (typeof text !== "string") throw badSelector(subject, "it must be a string");
  if (text.length > LIMITS.selectorLength) {
    throw badSelector(subject, `it is longer than ${LIMITS.selectorLength} characters`, text);
  }
}
