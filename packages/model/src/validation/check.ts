import { quote } from "../error/printable.js";
import type { Position } from "../schema/read.js";

/** One thing that the server would refuse. */
export type Violation = {
  readonly position: Position;
  readonly message: string;
  readonly immutable: boolean;
  /** Where the server reports it, if not at `position`. */
  readonly serverField?: string | undefined;
};

/** A place in an object under validation. Its path is worked out only when something fails. */
export class Check {
  constructor(
    private readonly violations: Violation[],
    private readonly parent?: Check,
    private readonly step?: string | number,
  ) {}

  at(...steps: (string | number)[]): Check {
    return steps.length === 1
      ? new Check(this.violations, this, steps[0])
      : steps.reduce<Check>((parent, step) => parent.at(step), this);
  }

  /** Reports the problem, if there is one. */
  fail(message: string | undefined, serverField?: string): void {
    if (message !== undefined)
      this.violations.push({ position: this.position(), message, immutable: false, serverField });
  }

  /** Reports a change that no update can make. */
  immutable(serverField?: string, message = "is immutable"): void {
    this.violations.push({ position: this.position(), message, immutable: true, serverField });
  }

  /** Runs some checks, and says whether they found nothing. */
  passes(checks: () => void): boolean {
    const before = this.violations.length;
    checks();
    return this.violations.length === before;
  }

  required(field: string, value: unknown): void {
    if (value === undefined || value === "") this.at(field).fail("is required");
  }

  /** The checks below pass when the field is absent. */
  oneOf(field: string, value: string | undefined, allowed: readonly string[]): void {
    if (value !== undefined && !allowed.includes(value))
      this.at(field).fail(`must be one of ${allowed.join(", ")}, not ${quote(value)}`);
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
    const list = new Check(this.violations, this, field);
    items.forEach((item, index) => checkItem(item, new Check(this.violations, list, index)));
  }

  /** Reports a value that was seen before, and remembers it. */
  unique(field: string, value: string, seen: Set<string>): void {
    if (seen.has(value)) this.at(field).fail(`${quote(value)} is used twice`);
    seen.add(value);
  }

  private position(): Position {
    return this.parent && this.step !== undefined ? [...this.parent.position(), this.step] : [];
  }
}
