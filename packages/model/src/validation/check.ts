import { quote } from "../error/printable.js";
import type { Position } from "../schema/read.js";

/** The server's words for a fault. */
export type FaultReason =
  `FieldValue${"Invalid" | "Required" | "Forbidden" | "Duplicate" | "NotSupported" | "NotFound" | "TooLong" | "TooMany" | "TypeInvalid"}`;

/** What the server gives as the field of a fault that has none. */
export const NO_FIELD = "<nil>";

/** One thing that the server would refuse, before it is given a path. */
export type Finding = {
  readonly position: Position;
  readonly reason: FaultReason;
  /** It continues the field's name: "must be at least 1". */
  readonly message: string;
  /** The message stands alone instead, as a CEL rule's does. */
  readonly isSentence?: boolean;
  readonly immutable: boolean;
  /** Where the server reports it, if not at `position`. */
  readonly serverField?: string | undefined;
};

/** A place in an object under validation. Its path is worked out only when something fails. */
export class Check {
  constructor(
    private readonly findings: Finding[],
    private readonly parent?: Check,
    private readonly step?: string | number,
  ) {}

  at(...steps: (string | number)[]): Check {
    return steps.length === 1
      ? new Check(this.findings, this, steps[0])
      : steps.reduce<Check>((parent, step) => parent.at(step), this);
  }

  /** Reports the problem, if there is one, as an invalid value. */
  fail(message: string | undefined, serverField?: string): void {
    if (message !== undefined) this.report("FieldValueInvalid", message, serverField);
  }

  missing(message = "is required", serverField?: string): void {
    this.report("FieldValueRequired", message, serverField);
  }

  forbidden(message: string, serverField?: string): void {
    this.report("FieldValueForbidden", message, serverField);
  }

  report(reason: FaultReason, message: string, serverField?: string): void {
    this.findings.push({ position: this.position(), reason, message, immutable: false, serverField });
  }

  /** Reports a change that no update can make. */
  immutable(serverField?: string, message = "is immutable", reason: FaultReason = "FieldValueInvalid"): void {
    this.findings.push({ position: this.position(), reason, message, immutable: true, serverField });
  }

  /** Reports what another walk found beneath this place. */
  add(finding: Finding): void {
    this.findings.push({ ...finding, position: [...this.position(), ...finding.position] });
  }

  /** Whether such a fault has been found anywhere in the object. */
  hasFound(isSought: (finding: Finding) => boolean): boolean {
    return this.findings.some(isSought);
  }

  /** Runs some checks, and says whether they found nothing. */
  passes(checks: () => void): boolean {
    const before = this.findings.length;
    checks();
    return this.findings.length === before;
  }

  required(field: string, value: unknown): void {
    if (value === undefined || value === "") this.at(field).missing();
  }

  requiredText(field: string, value: string | undefined, problemOf: (text: string) => string | undefined): void {
    if (value) this.text(field, value, problemOf);
    else this.at(field).missing();
  }

  requiredOneOf(field: string, value: string | undefined, allowed: readonly string[]): void {
    if (value) this.oneOf(field, value, allowed);
    else this.at(field).missing();
  }

  /** The checks below pass when the field is absent. */
  oneOf(field: string, value: string | undefined, allowed: readonly string[]): void {
    if (value !== undefined && !allowed.includes(value)) this.at(field).isOneOf(value, allowed);
  }

  /** {@link oneOf} for the value at this place, such as a list's item. */
  isOneOf(value: string, allowed: readonly string[]): void {
    if (!allowed.includes(value))
      this.report("FieldValueNotSupported", `must be one of ${allowed.join(", ")}, not ${quote(value)}`);
  }

  atLeast(field: string, value: number | undefined, least: number): void {
    if (value !== undefined && value < least) this.at(field).fail(`must be at least ${least}`);
  }

  between(field: string, value: number | undefined, least: number, most: number): void {
    if (value !== undefined && (value < least || value > most))
      this.at(field).fail(`must be between ${least} and ${most}`);
  }

  text(field: string, value: string | undefined, problemOf: (text: string) => string | undefined): void {
    const problem = value === undefined ? undefined : problemOf(value);
    if (problem !== undefined) this.at(field).fail(problem);
  }

  each<Item>(field: string, items: readonly Item[] | undefined, checkItem: (item: Item, check: Check) => void): void {
    if (items === undefined) return;
    const list = new Check(this.findings, this, field);
    items.forEach((item, index) => checkItem(item, new Check(this.findings, list, index)));
  }

  /** Reports a value that was seen before, and remembers it. */
  unique(field: string | number, value: string, seen: Set<string>): void {
    if (seen.has(value)) this.at(field).report("FieldValueDuplicate", `${quote(value)} is used twice`);
    seen.add(value);
  }

  /** Reports each item of a list that repeats an earlier one. */
  distinct(field: string, values: readonly string[] | undefined): void {
    const seen = new Set<string>();
    values?.forEach((value, index) => this.at(field).unique(index, value, seen));
  }

  private position(): Position {
    return this.parent && this.step !== undefined ? [...this.parent.position(), this.step] : [];
  }
}
