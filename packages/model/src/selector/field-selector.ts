import { quote } from "../error/printable.js";
import { attempt, type Result } from "../error/result.js";
import { getOwn, isObject } from "../object/json.js";
import type { StringMap } from "../object/object.js";
import { badSelector, checkSelectorText } from "./selector-text.js";

/** One term of a field selector. */
export type FieldRequirement = { readonly field: string; readonly operator: "=" | "!="; readonly value: string };

/** A field selector: terms that must all hold. */
export type FieldSelector = readonly FieldRequirement[];

const TERM = /(?:\\[^]?|[^\\,])+/g;
const OPERATOR = /!=|==|=/;

/** Reads a field selector as `kubectl --field-selector` takes it: `metadata.name=web,status.phase!=Failed`. */
export function parseFieldSelector(text: string): Result<FieldSelector> {
  return attempt(() => {
    checkSelectorText("field", text);
    return (text.match(TERM) ?? []).map((term) => parseTerm(term, text));
  });
}

function parseTerm(term: string, text: string): FieldRequirement {
  const operator = OPERATOR.exec(term);
  if (!operator) throw badSelector("field", `${quote(term)} needs one of = == !=`, text);
  const value = term.slice(operator.index + operator[0].length).replace(/\\[\\,=]|[\\=]/g, (found) => {
    if (found.length === 2) return found[1]!;
    throw badSelector("field", `write a backslash before each ${found} in the value of ${quote(term)}`, text);
  });
  return { field: term.slice(0, operator.index), operator: operator[0] === "!=" ? "!=" : "=", value };
}

/** Whether fields, given by their dotted names, satisfy a selector. A missing field counts as empty. */
export function matchesFields(selector: FieldSelector, fields: Readonly<StringMap>): boolean {
  return selector.every(
    ({ field, operator, value }) => ((getOwn(fields, field) ?? "") === value) === (operator === "="),
  );
}

/** A field selector, or a map of fields to the values that they must have, as the text that a query takes. */
export function formatFieldSelector(selector: FieldSelector | Readonly<StringMap>): Result<string> {
  return attempt(() => {
    const terms: unknown = isObject(selector)
      ? Object.entries(selector).map(([field, value]) => ({ field, operator: "=", value }))
      : selector;
    if (!Array.isArray(terms)) throw badSelector("field", "it must be a list of terms or a map of strings");
    const text = terms.map(formatTerm).join(",");
    checkSelectorText("field", text);
    return text;
  });
}

function formatTerm(term: unknown): string {
  const { field, operator, value } = isObject(term) ? term : {};
  if (typeof field !== "string" || typeof value !== "string" || (operator !== "=" && operator !== "!=")) {
    throw badSelector("field", 'each term needs a field, the operator "=" or "!=", and a string value');
  }
  // The grammar has escapes for values only.
  if (/[\\,=!]/.test(field)) throw badSelector("field", `the field name ${quote(field)} cannot hold \\ , = or !`);
  return `${field}${operator}${value.replace(/[\\,=]/g, "\\$&")}`;
}
