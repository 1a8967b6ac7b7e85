import { DeploywrightError } from "../error/error.js";
import { printable } from "../error/printable.js";
import { isObject } from "../object/json.js";
import { decodeBase64, encodeBase64 } from "../schema/base64.js";

/** What stands for a whole value in a report or a diff. */
export const HIDDEN = "(hidden)";
/** What stands for a value inside a host's text. */
const REDACTED = "[redacted]";
// A shorter value is hidden only where it stands alone, or the words around it would be mangled.
const SHORTEST_DISTINCTIVE = 6;
// How Go prints a byte slice, with %#v and with %v.
const GO_BYTES = /\[\](?:byte|uint8)\{[^}]*\}|\[\d{1,3}(?: \d{1,3})+\]/g;

/** Whether an object is a Secret, whose values must stay out of messages. */
export function isSecret(object: unknown): boolean {
  return isObject(object) && object.kind === "Secret" && object.apiVersion === "v1";
}

/** A server's text about `object`, without its values if it is a Secret. Webhooks and policies quote what they refuse. */
export function redactSecret(text: string, object: unknown): string {
  if (!isObject(object) || !isSecret(object)) return text;
  const plain = valuesOf(object.stringData);
  const encoded = valuesOf(object.data);
  const values = [
    ...plain,
    ...plain.map(encodeBase64),
    ...encoded,
    ...encoded.map((text) => decodeBase64(text) ?? text),
  ];
  const spellings = values
    .flatMap((value) => [value, ...value.split("\n").map((line) => line.trim())])
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), escapeAsGo(value), printable(value)])
    .filter((spelling) => spelling !== "" && text.includes(spelling));
  let pieces = text.split(GO_BYTES);
  for (const spelling of [...new Set(spellings)].sort((a, b) => b.length - a.length)) {
    const pattern = spelling.length < SHORTEST_DISTINCTIVE ? standingAlone(spelling) : spelling;
    pieces = pieces.flatMap((piece) => piece.split(pattern));
  }
  return pieces.join(REDACTED);
}

/**
 * What a host threw about `object`, without its values if it is a Secret. The cause goes too, as it holds the host's
 * whole reply. An error that is not ours is replaced only if it quotes a value.
 */
export function redactError(error: unknown, object: unknown): unknown {
  if (!isSecret(object)) return error;
  const redact = (text: string): string => redactSecret(text, object);
  if (error instanceof DeploywrightError) {
    const { reason, message, code, retryable, field } = error;
    const causes = error.causes?.map((cause) => ({ ...cause, message: redact(cause.message) }));
    return new DeploywrightError(reason, redact(message), { code, retryable, field, causes });
  }
  if (textsOf(error).every((text) => redact(text) === text)) return error;
  return new Error(redact(isObject(error) && typeof error.message === "string" ? error.message : String(error)));
}

/** The text that a logger would print of an error. The depth ends a cycle. */
function textsOf(value: unknown, depth = 0): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null || depth > 3 || ArrayBuffer.isView(value)) return [];
  const { message, cause } = value as Error;
  return [message, cause, ...Object.values(value)].flatMap((part) => textsOf(part, depth + 1));
}

function valuesOf(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(valuesOf);
  return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
}

function standingAlone(text: string): RegExp {
  return new RegExp(`(?<![A-Za-z0-9])${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?![A-Za-z0-9])`);
}

function escapeAsGo(text: string): string {
  return JSON.stringify(text)
    .slice(1, -1)
    .replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}
