import { DeploywrightError } from "../error/error.js";
import { quote } from "../error/printable.js";
import { attempt, isRight, type Result } from "../error/result.js";
import { equal } from "../object/equal.js";
import {
  type LabelSelector,
  type LabelSelectorInput,
  readLabelSelector,
  requirementsOf,
  spellLabelSelector,
  spellRequirement,
} from "./label-selector.js";

/**
 * Which changes to a workload's selector are allowed. `"immutable"`, as in apps/v1: none, not even an equivalent
 * rewrite. `"subset"`, for hosts whose selectors can change: each new term must be among the old.
 */
export type SelectorRule = "immutable" | "subset";

type Selector = Required<LabelSelector>;

/** Whether a workload's selector may go from `current` to `next`. If not, an Immutable error, code 400, names both. */
export function checkSelectorCompatibility(
  next: LabelSelectorInput | null | undefined,
  current: LabelSelectorInput | null | undefined,
  {
    rule = "immutable",
  }: {
    /** Default `"immutable"`. */
    readonly rule?: SelectorRule | undefined;
  } = {},
): Result<void> {
  return attempt(() => {
    if (rule !== "immutable" && rule !== "subset") {
      throw new DeploywrightError("BadRequest", 'the selector rule must be "immutable" or "subset"', { field: "rule" });
    }
    const problem = selectorChangeProblem(next, current, rule);
    if (problem === undefined) return;
    const message = `spec.selector ${problem}. Keep the selector, or recreate the object.`;
    throw new DeploywrightError("Immutable", message, { code: 400, field: "spec.selector" });
  });
}

/** Why a selector may not change so, in words that continue its name. Throws for a malformed selector. */
export function selectorChangeProblem(
  next: LabelSelectorInput | null | undefined,
  current: LabelSelectorInput | null | undefined,
  rule: SelectorRule = "immutable",
): string | undefined {
  const after = readLabelSelector(next);
  const before = readLabelSelector(current);
  if (rule === "immutable" ? isSame(after, before) : isSubset(after, before)) return undefined;
  const change = `from ${quote(spellLabelSelector(before))} to ${quote(spellLabelSelector(after))}`;
  const why = rule === "immutable" ? "it is immutable, down to the order of its terms" : "terms may only be removed";
  return `cannot change ${change}: ${why}`;
}

/** {@link checkSelectorCompatibility} as a boolean. */
export function isSelectorCompatible(
  next: LabelSelectorInput | null | undefined,
  current: LabelSelectorInput | null | undefined,
  options?: {
    /** Default `"immutable"`. */
    readonly rule?: SelectorRule | undefined;
  },
): boolean {
  return isRight(checkSelectorCompatibility(next, current, options));
}

function isSame(a: Selector, b: Selector): boolean {
  const asWritten = ({ matchExpressions }: Selector) =>
    matchExpressions.map(({ key, operator, values }) => [key, operator, values ?? []]);
  return equal(a.matchLabels, b.matchLabels) && equal(asWritten(a), asWritten(b));
}

function isSubset(next: Selector, current: Selector): boolean {
  const terms = new Set(requirementsOf(current).map(spellRequirement));
  return requirementsOf(next).every((requirement) => terms.has(spellRequirement(requirement)));
}
