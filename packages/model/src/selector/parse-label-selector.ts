import { quote } from "../error/printable.js";
import { attempt, type Result } from "../error/result.js";
import { setOwn } from "../object/json.js";
import { type LabelRequirement, type LabelSelector, requirementProblem } from "./label-selector.js";
import { badSelector, checkSelectorText } from "./selector-text.js";

const TOKEN = /!=|==|[=!(),<>]|[^=!(),<> \t\r\n]+/g;
const SYMBOL = /^[=!(),<>]/;
const ONE_VALUE_OPERATORS = new Map([
  ["=", "="],
  ["==", "="],
  ["!=", "NotIn"],
  [">", "Gt"],
  ["<", "Lt"],
]);

/**
 * Reads a label selector as `kubectl -l` takes it: `app=web,tier in (a,b),!canary`.
 * The result is the structured form, in which `>` and `<` are the operators `Gt` and `Lt`.
 */
export function parseLabelSelector(text: string): Result<LabelSelector> {
  return attempt(() => {
    checkSelectorText("label", text);
    const selector: LabelSelector = {};
    for (const term of new Parser(text).terms()) {
      const requirement = term.operator === "=" ? { ...term, operator: "In" } : term;
      const problem = requirementProblem(requirement);
      if (problem) throw badSelector("label", problem, text);
      if (term.operator === "=" && !Object.hasOwn(selector.matchLabels ?? {}, term.key)) {
        setOwn((selector.matchLabels ??= {}), term.key, term.values![0]!);
      } else (selector.matchExpressions ??= []).push(requirement);
    }
    return selector;
  });
}

class Parser {
  private readonly tokens: string[];
  private position = 0;

  constructor(private readonly text: string) {
    this.tokens = text.match(TOKEN) ?? [];
  }

  terms(): LabelRequirement[] {
    if (this.tokens.length === 0) return [];
    const terms = [this.term()];
    while (this.take(",")) terms.push(this.term());
    if (this.next !== undefined) this.fail('"," or the end');
    return terms;
  }

  private term(): LabelRequirement {
    const isNegated = this.take("!");
    const key = this.word() ?? this.fail("a key");
    if (isNegated) return { key, operator: "DoesNotExist" };
    if (this.next === undefined || this.next === ",") return { key, operator: "Exists" };
    if (this.take("in")) return { key, operator: "In", values: this.list() };
    if (this.take("notin")) return { key, operator: "NotIn", values: this.list() };
    const operator = ONE_VALUE_OPERATORS.get(this.next) ?? this.fail("one of = == != in notin > <");
    this.position++;
    return { key, operator, values: [this.word() ?? ""] };
  }

  private list(): string[] {
    if (!this.take("(")) this.fail('"("');
    const values = new Set<string>();
    let commasInARow = -1;
    do {
      const value = this.word();
      commasInARow = value === undefined ? commasInARow + 1 : 0;
      values.add(value ?? "");
    } while (this.take(","));
    // The server reads commas in pairs, and wants a value after each pair.
    if (commasInARow > 0 && commasInARow % 2 === 0) this.fail("a value");
    if (!this.take(")")) this.fail('"," or ")"');
    return [...values];
  }

  private get next(): string | undefined {
    return this.tokens[this.position];
  }

  private take(token: string): boolean {
    const isThere = this.next === token;
    if (isThere) this.position++;
    return isThere;
  }

  private word(): string | undefined {
    return this.next === undefined || SYMBOL.test(this.next) ? undefined : this.tokens[this.position++];
  }

  private fail(expected: string): never {
    const found = this.next === undefined ? "the end" : quote(this.next);
    throw badSelector("label", `expected ${expected}, found ${found}`, this.text);
  }
}
