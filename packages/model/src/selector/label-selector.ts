import { quote } from "../error/printable.js";
import { attempt, isLeft, type Result } from "../error/result.js";
import { getOwn, isObject } from "../object/json.js";
import type { StringMap } from "../object/object.js";
import { labelInteger, labelKeyProblem, labelValueProblem } from "./label-syntax.js";
import { badSelector, checkSelectorText } from "./selector-text.js";

/** A label selector in the structured form that objects hold. */
export type LabelSelector = {
  matchLabels?: StringMap;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
};

/** A label selector in either form that objects hold: structured, or a Service's or ReplicationController's map. */
export type LabelSelectorInput =
  | {
      readonly matchLabels?: Readonly<StringMap> | null | undefined;
      readonly matchExpressions?:
        | readonly {
            readonly key: string;
            readonly operator: string;
            readonly values?: readonly string[] | null | undefined;
          }[]
        | null
        | undefined;
    }
  | Readonly<StringMap>;

export type LabelRequirement = NonNullable<LabelSelector["matchExpressions"]>[number];

/** Either form as the structured one. It shares its parts with the input, and checks nothing. */
function asStructuredSelector(selector: LabelSelectorInput | null | undefined): Required<LabelSelector> {
  const { matchLabels, matchExpressions } = (selector ?? {}) as LabelSelector;
  // `matchLabels` is also a valid label key, so the values decide.
  const isMap = selector != null && Object.values(selector).some((value) => typeof value === "string");
  if (isMap) return { matchLabels: selector as StringMap, matchExpressions: [] };
  return { matchLabels: matchLabels ?? {}, matchExpressions: matchExpressions ?? [] };
}

/** {@link asStructuredSelector} for input that may not have the shape that its type claims. */
export function readLabelSelector(selector: LabelSelectorInput | null | undefined): Required<LabelSelector> {
  if (selector != null && !isObject(selector)) throw badSelector("label", "it must be an object");
  const structured = asStructuredSelector(selector);
  const { matchLabels, matchExpressions } = structured;
  const stray = matchLabels === selector ? undefined : Object.keys(selector ?? {}).find(isNotSelectorField);
  if (stray !== undefined) throw badSelector("label", `${quote(stray)} is neither a label nor a selector's field`);
  if (!isObject(matchLabels) || !Object.values(matchLabels).every(isString)) {
    throw badSelector("label", "its labels must be a map of strings");
  }
  if (!Array.isArray(matchExpressions) || !matchExpressions.every(isRequirement)) {
    throw badSelector("label", "matchExpressions must be a list of { key, operator, values }, all strings");
  }
  return structured;
}

const isString = (value: unknown): value is string => typeof value === "string";
const isNotSelectorField = (key: string): boolean => key !== "matchLabels" && key !== "matchExpressions";

function isRequirement(value: unknown): boolean {
  if (!isObject(value) || !isString(value.key) || !isString(value.operator)) return false;
  return value.values == null || (Array.isArray(value.values) && value.values.every(isString));
}

/** What makes one term of a selector invalid, if anything does. */
export function requirementProblem({ key, operator, values }: LabelRequirement): string | undefined {
  const keyProblem = labelKeyProblem(key);
  if (keyProblem) return `the key ${quote(key)} ${keyProblem}`;
  for (const value of values ?? []) {
    const valueProblem = labelValueProblem(value);
    if (valueProblem) return `the value ${quote(value)} ${valueProblem}`;
  }
  const count = values?.length ?? 0;
  switch (operator) {
    case "In":
    case "NotIn":
      return count > 0 ? undefined : `${operator} on ${quote(key)} needs at least one value`;
    case "Exists":
    case "DoesNotExist":
      return count === 0 ? undefined : `${operator} on ${quote(key)} takes no values`;
    case "Gt":
    case "Lt":
      if (count === 1 && labelInteger(values![0]!) !== undefined) return undefined;
      return `${quote(key)} can only be compared with one 64-bit integer`;
    default:
      return `${quote(operator)} is not one of In, NotIn, Exists, DoesNotExist, Gt and Lt`;
  }
}

/**
 * Whether labels satisfy a selector. As in Kubernetes, an empty selector matches everything and a missing one
 * nothing, and `!=` and `notin` match a label that is not there. A malformed selector matches nothing.
 */
export function matchesLabels(
  selector: LabelSelectorInput | null | undefined,
  labels: Readonly<StringMap> | null | undefined,
): boolean {
  return labelMatcher(selector)(labels ?? undefined);
}

/** {@link matchesLabels} for one selector and many objects. */
export function labelMatcher(
  selector: LabelSelectorInput | null | undefined,
): (labels: Readonly<StringMap> | undefined) => boolean {
  const structured = attempt(() => readLabelSelector(selector));
  if (selector == null || isLeft(structured)) return () => false;
  const { matchLabels, matchExpressions } = structured.right;
  const pairs = Object.entries(matchLabels);
  return (labels) =>
    pairs.every(([key, value]) => getOwn(labels, key) === value) &&
    matchExpressions.every((requirement) => satisfies(getOwn(labels, requirement.key), requirement));
}

function satisfies(value: string | undefined, { operator, values }: LabelRequirement): boolean {
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  if (operator === "In") return values?.includes(value) === true;
  if (operator === "NotIn") return values?.includes(value) !== true;
  if (operator !== "Gt" && operator !== "Lt") return operator === "Exists";
  const actual = labelInteger(value);
  const bound = labelInteger(values?.[0] ?? "");
  return actual !== undefined && bound !== undefined && (operator === "Gt" ? actual > bound : actual < bound);
}

/** A selector as the text that a query takes. It fails on a bad key or value, so neither can add a term. */
export function formatLabelSelector(selector: LabelSelectorInput): Result<string> {
  return attempt(() => {
    // As empty text it would match everything, where a missing selector matches nothing.
    if (selector == null) throw badSelector("label", "there is none");
    const structured = readLabelSelector(selector);
    for (const requirement of requirementsOf(structured)) {
      const problem = requirementProblem(requirement);
      if (problem) throw badSelector("label", problem);
    }
    const text = spellLabelSelector(structured);
    checkSelectorText("label", text);
    return text;
  });
}

/** Every term of a selector, with each of its matchLabels as an `In`. */
export function requirementsOf({ matchLabels, matchExpressions }: Required<LabelSelector>): LabelRequirement[] {
  const pairs = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...pairs, ...matchExpressions];
}

/** A selector as text, valid or not. */
export function spellLabelSelector({ matchLabels, matchExpressions }: Required<LabelSelector>): string {
  const pairs = Object.keys(matchLabels)
    .sort()
    .map((key) => `${key}=${matchLabels[key]}`);
  return [...pairs, ...matchExpressions.map(spellRequirement)].join(",");
}

/** One term as text. Terms that differ only in the order of their values are spelt alike. */
export function spellRequirement({ key, operator, values }: LabelRequirement): string {
  const list = [...new Set(values ?? [])].sort().join(",");
  if (operator === "Exists") return key;
  if (operator === "DoesNotExist") return `!${key}`;
  if (operator === "Gt" || operator === "Lt") return `${key}${operator === "Gt" ? ">" : "<"}${list}`;
  return `${key} ${operator.toLowerCase()} (${list})`;
}
