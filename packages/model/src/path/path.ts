import { DeploywrightError } from "../error/error.js";
import { printable, quote } from "../error/printable.js";
import { LIMITS } from "../object/limits.js";

/** A list item, named by its key fields. `id` tells it from the other items of its list. */
export type ItemStep = { readonly keys: readonly string[]; readonly values: readonly unknown[]; readonly id: string };

/** A field or map key, a position in a list, or a keyed item. */
export type Step = string | number | ItemStep;
export type Path = readonly Step[];

/** `[*]`: every item of a list, or every key of a map. */
export const EVERY = Symbol("every");

/** A step of an `ignore` path. An item is matched by the text of its fields. */
export type PatternStep = string | number | typeof EVERY | { readonly match: readonly (readonly [string, string])[] };
export type Pattern = readonly PatternStep[];

const PLAIN_FIELD = /^[\w-]+$/;
const PLAIN_VALUE = /^[\w./:@-]+$/;

/** Writes a path such as `containers[name=app].image` or `labels["app.kubernetes.io/name"]`. */
export function formatPath(path: Path): string {
  let text = "";
  for (const step of path) {
    if (typeof step === "number") text += `[${step}]`;
    else if (typeof step !== "string") text += `[${formatItem(step)}]`;
    else if (!PLAIN_FIELD.test(step)) text += `[${quoteWhole(step)}]`;
    else text += text === "" ? step : `.${step}`;
  }
  return text;
}

/** Writes a path with no quotes, as the server does: `metadata.labels.example.com/tier`, `ports[0].name`. */
export function dottedPath(position: readonly (string | number)[]): string {
  return position.map((step, i) => (typeof step === "number" ? `[${step}]` : i === 0 ? step : `.${step}`)).join("");
}

function formatItem({ keys, values }: ItemStep): string {
  const terms = keys.map(
    (key, i) => `${plainOrQuoted(key, PLAIN_FIELD)}=${plainOrQuoted(keyText(values[i]), PLAIN_VALUE)}`,
  );
  return terms.join(",");
}

/** The text by which a key field's value is named in a path. */
export function keyText(value: unknown): string {
  if (typeof value === "string") return value;
  return typeof value === "number" || typeof value === "boolean" ? String(value) : "";
}

const quoteWhole = (text: string): string => printable(JSON.stringify(text));
const plainOrQuoted = (text: string, plain: RegExp): string => (plain.test(text) ? text : quoteWhole(text));

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const FIELD = /\.?([\w-]+)/y;
const BRACKET = /* @__PURE__ */ new RegExp(String.raw`\[(?:(\*)|(\d{1,9})|(${QUOTED}))\]`, "y");
const TERM = /* @__PURE__ */ new RegExp(String.raw`[[,]([\w-]+|${QUOTED})=(${QUOTED}|[^\],"]*)(?=[\],])`, "y");

/** Reads what {@link formatPath} writes, and `[*]`. */
export function parsePattern(text: string): Pattern {
  if (typeof text !== "string" || text === "")
    throw new DeploywrightError("Invalid", "a path must be a non-empty string");
  let at = 0;
  const refuse = (why = `unexpected text at position ${at}`): never => {
    const example = `spec.template.spec.containers[name=app].image or metadata.labels["example.com/tier"]`;
    throw new DeploywrightError("Invalid", `${quote(text)} is not a path: ${why}. Write it like ${example}.`);
  };
  const take = (token: RegExp): RegExpExecArray | null => {
    token.lastIndex = at;
    const match = token.exec(text);
    if (match) at = token.lastIndex;
    return match;
  };
  const unquote = (token = ""): string => {
    try {
      return token.startsWith('"') ? (JSON.parse(token) as string) : token;
    } catch {
      return refuse("a quoted part has a bad escape");
    }
  };
  if (text.length > LIMITS.pathLength) refuse(`it is longer than ${LIMITS.pathLength} characters`);

  const steps: PatternStep[] = [];
  while (at < text.length) {
    if (text[at] !== "[") {
      if ((text[at] === ".") === (at === 0)) refuse();
      steps.push(take(FIELD)?.[1] ?? refuse());
      continue;
    }
    const bracket = take(BRACKET);
    if (bracket) {
      steps.push(bracket[1] ? EVERY : bracket[2] ? Number(bracket[2]) : unquote(bracket[3]));
      continue;
    }
    const match: [string, string][] = [];
    while (text[at] !== "]") {
      const [, key, value] = take(TERM) ?? refuse();
      match.push([unquote(key), unquote(value)]);
    }
    at++;
    steps.push({ match });
  }
  return steps;
}

/** Whether `path` is `prefix` or lies beneath it. */
export function isWithin(path: Path, prefix: readonly string[]): boolean {
  return prefix.every((step, i) => path[i] === step);
}
