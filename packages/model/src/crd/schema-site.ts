import type { FaultReason } from "../validation/check.js";

/** A fault of a CRD's schema. `path` continues that of its root, in the server's spelling: `.properties[spec].type`. */
export type SchemaFault = { readonly path: string; readonly reason: FaultReason; readonly message: string };

/** Where a walk over a schema is, and what it has found. A path is spelt out only when something fails. */
export class SchemaSite {
  readonly faults: SchemaFault[] = [];
  private readonly keywords: string[] = [];
  private readonly keys: (string | number | undefined)[] = [];

  get depth(): number {
    return this.keywords.length;
  }

  /** Whether the walk has come through this keyword. */
  isWithin(keyword: string): boolean {
    return this.keywords.includes(keyword);
  }

  /** Whether the node is the first of an allOf that no other junctor holds. */
  isFirstOfOuterAllOf(): boolean {
    const outermost = this.keywords.findIndex((keyword) => /^(?:allOf|anyOf|oneOf|not)$/.test(keyword));
    return outermost === this.depth - 1 && this.keywords[outermost] === "allOf" && this.keys[outermost] === 0;
  }

  enter(keyword: string, key?: string | number): void {
    this.keywords.push(keyword);
    this.keys.push(key);
  }

  leave(): void {
    this.keywords.pop();
    this.keys.pop();
  }

  /** Reports a fault at a path beneath the current node, or with "" at the node itself. */
  report(reason: FaultReason, beneath: string, message: string): void {
    const steps = this.keywords.map(
      (keyword, i) => `.${keyword}${this.keys[i] === undefined ? "" : `[${this.keys[i]}]`}`,
    );
    this.faults.push({ path: steps.join("") + (beneath && `.${beneath}`), reason, message });
  }

  invalid(beneath: string, message: string): void {
    this.report("FieldValueInvalid", beneath, message);
  }

  missing(beneath: string, message: string): void {
    this.report("FieldValueRequired", beneath, message);
  }

  forbidden(beneath: string, message: string): void {
    this.report("FieldValueForbidden", beneath, message);
  }

  oneOf(beneath: string, value: string | undefined, allowed: readonly string[]): void {
    if (value !== undefined && !allowed.includes(value))
      this.report("FieldValueNotSupported", beneath, `must be one of ${allowed.join(", ")}`);
  }

  /** Demands that a keyword has one value, for the given cause. */
  expect(beneath: string, value: string | undefined, expected: string, cause: string): void {
    if (value !== expected)
      this.report(value ? "FieldValueInvalid" : "FieldValueRequired", beneath, `must be ${expected} ${cause}`);
  }
}
