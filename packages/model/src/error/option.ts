import { DeploywrightError, type Reason } from "./error.js";

/** Checks the options of one entry point, since a program without types can pass anything. Each error names its field. */
export class OptionChecker {
  /** `subject` starts each message: `"Controller sites:"`. */
  constructor(
    private readonly subject = "The option",
    private readonly reason: Reason = "BadRequest",
  ) {}

  error(field: string, problem: string): DeploywrightError {
    return new DeploywrightError(this.reason, `${this.subject} ${field} ${problem}`, { field });
  }

  /** Each of these that is given must be a number of at least `least`. */
  atLeast(least: number, options: Readonly<Record<string, unknown>>): void {
    for (const [field, value] of Object.entries(options)) {
      if (value === undefined || (typeof value === "number" && value >= least)) continue;
      throw this.error(
        field,
        `must be a number of at least ${least}, not ${typeof value === "number" ? value : JSON.stringify(value)}.`,
      );
    }
  }

  /** Each of these must be a string with something in it. */
  texts(options: Readonly<Record<string, unknown>>): void {
    for (const [field, value] of Object.entries(options)) {
      if (typeof value !== "string" || value === "") throw this.error(field, "must be a string that is not empty.");
    }
  }

  /** Each of these that is given must have this type. */
  ofType(type: "function" | "boolean" | "list", options: Readonly<Record<string, unknown>>): void {
    for (const [field, value] of Object.entries(options)) {
      const actual = Array.isArray(value) ? "list" : typeof value;
      if (value !== undefined && actual !== type) throw this.error(field, `must be a ${type}.`);
    }
  }
}

/** A duration from a client's options. */
export function durationOption(field: string, value: number | undefined, defaultMs: number): number {
  if (value === undefined) return defaultMs;
  if (Number.isFinite(value) && value > 0) return value;
  throw new OptionChecker().error(field, "must be a positive number of milliseconds");
}
