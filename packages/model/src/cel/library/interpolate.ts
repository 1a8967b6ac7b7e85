// `"%s has %d".format([name, count])`
import { encodeUtf8, toHex } from "../text/bytes.js";
import { order } from "../value/compare.js";
import { type Budget, spend, TRAVERSAL } from "../value/cost.js";
import { fail, isList, isMap, kindOf, type List, numberOf, type Scalar, type Value } from "../value/value.js";
import { textOf } from "./conversions.js";

const MOST_DECIMALS = 100;

export function interpolate(template: string, values: List, budget: Budget): string {
  let next = 0;
  return template.replace(/%%|%(?:\.(\d+))?(.?)/gs, (clause, precision: string | undefined, verb: string) => {
    if (clause === "%%") return "%";
    const value = values[next++];
    if (value === undefined) return fail(`index ${next - 1} out of range`);
    const text = formatClause(verb, value, Math.min(Number(precision ?? 6), MOST_DECIMALS), budget);
    if (text === undefined) return fail(`error during formatting: ${clause} cannot be used on ${kindOf(value)}`);
    spend(budget, text.length * TRAVERSAL);
    return text;
  });
}

function formatClause(verb: string, value: Value, precision: number, budget: Budget): string | undefined {
  const integer = typeof value === "number" ? undefined : numberOf(value);
  switch (verb) {
    case "s":
      return isList(value) || isMap(value) ? literalOf(value, budget) : plainText(value);
    case "d":
      return integer?.toString();
    case "o":
      return integer?.toString(8);
    case "b":
      return typeof value === "boolean" ? String(Number(value)) : integer?.toString(2);
    case "x":
      if (typeof value === "string") return toHex(encodeUtf8(value));
      return kindOf(value) === "bytes" ? toHex((value as Scalar<string>).value) : integer?.toString(16);
    case "X":
      return formatClause("x", value, precision, budget)?.toUpperCase();
    case "f":
    case "e":
      return typeof value === "number" ? formatDecimal(value, verb, precision) : undefined;
    default:
      return undefined;
  }
}

/** As American English prints it, which is the server's locale. */
function formatDecimal(value: number, verb: "f" | "e", precision: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "∞" : "-∞";
  if (verb === "f") return value.toFixed(precision).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
  const [mantissa, exponent] = value.toExponential(6).split("e");
  const digits = String(Math.abs(Number(exponent))).padStart(2, "0");
  const raised = digits.replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹".charAt(Number(digit)));
  return `${mantissa}×10${Number(exponent) < 0 ? "⁻" : ""}${raised}`;
}

function plainText(value: Value): string | undefined {
  return /^(?:[A-Z]|optional|unknown)/.test(kindOf(value)) ? undefined : textOf(value);
}

/** A value inside a list or map. */
function literalOf(value: Value, budget: Budget): string {
  const text = spell(value, budget);
  spend(budget, 1 + text.length * TRAVERSAL);
  return text;
}

function spell(value: Value, budget: Budget): string {
  if (isList(value)) return `[${value.map((item) => literalOf(item, budget)).join(", ")}]`;
  if (isMap(value)) {
    const entries = value
      .keys()
      .map((key) => `${literalOf(key, budget)}:${literalOf(value.find(key) ?? null, budget)}`);
    return `{${entries.sort(order).join(", ")}}`;
  }
  if (typeof value === "string") return quote(value);
  if (typeof value === "number") return Number.isFinite(value) ? value.toFixed(6) : quote(textOf(value));
  const kind = kindOf(value);
  const text = plainText(value) ?? fail(`error during formatting: no formatting function for ${kind}`);
  if (kind === "bytes") return `b${quote(text)}`;
  return kind === "duration" || kind === "timestamp" ? `${kind}(${quote(text)})` : text;
}

const ESCAPED = '\x07\b\f\n\r\t\v\\"';
const ESCAPES = 'abfnrtv\\"';

export function quote(text: string): string {
  const escape = (character: string): string =>
    ESCAPED.includes(character) ? `\\${ESCAPES.charAt(ESCAPED.indexOf(character))}` : character;
  return `"${text.replace(/[\p{Cc}\\"]/gu, escape)}"`;
}
