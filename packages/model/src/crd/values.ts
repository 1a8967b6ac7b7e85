// The value rules of OpenAPI, as kube-openapi applies them. A JSON Schema library would give other verdicts, and other paths.
import { quote } from "../error/printable.js";
import { equal } from "../object/equal.js";
import { isObject, type JsonObject } from "../object/json.js";
import { dottedPath } from "../path/path.js";
import { type FaultReason, type Finding, NO_FIELD } from "../validation/check.js";
import { isUnchanged, oldItems, oldProperty } from "./correlation.js";
import { formatCheck } from "./formats.js";
import { type Bounds, type JsonSchema, type Junctors, propertyOf } from "./json-schema.js";

const MOST_ENUM_LISTED = 20;
const TYPE_NAMES: Readonly<Record<string, string>> = {
  array: "a list",
  boolean: "true or false",
  integer: "an integer",
  number: "a number",
  object: "an object",
  string: "a string",
  null: "null",
};

export type ValueOptions = {
  /** The stored value, on an update. What has not changed since is not refused. */
  readonly old?: unknown;
  /** Without it, every pattern matches. */
  readonly matches?: (pattern: string, text: string) => boolean;
  /** Is told of the work done, and throws to stop it. */
  readonly spend: (steps: number) => void;
};

/** What a pruned and defaulted value breaks of its schema's types, formats, bounds, patterns, enums and junctors. */
export function findValueFaults(value: unknown, schema: JsonSchema, options: ValueOptions): Finding[] {
  const walk = new ValueWalk(options);
  walk.visit(value, schema, options.old);
  if (walk.faults.length === 0) return walk.faults;
  // Several branches can find the same fault.
  const distinct = new Map(walk.faults.map((fault) => [JSON.stringify([fault.position, fault.message]), fault]));
  // Here, unlike in its other checks, the server writes a map's key as if it were a field.
  const fieldOf = ({ position, serverField }: Finding): string => serverField ?? (dottedPath(position) || NO_FIELD);
  return [...distinct.values()].map((fault) => ({ ...fault, serverField: fieldOf(fault) }));
}

type Attempt = { readonly faults: readonly Finding[]; readonly score: number };

/** Each method returns a score: how many checks the server counts as made. Of failed branches it reports the highest. */
class ValueWalk {
  readonly faults: Finding[] = [];
  private readonly position: (string | number)[] = [];

  constructor(private readonly options: ValueOptions) {}

  visit(value: unknown, schema: JsonSchema, old: unknown): number {
    const before = this.faults.length;
    this.options.spend(1);
    let score = this.type(value, schema);
    if (value !== null) {
      score += 4 + (schema.junctors ? this.junctors(value, schema.junctors) : 0);
      if (typeof value === "string") score += this.text(value, schema);
      else if (typeof value === "number") score += this.number(value, schema.bounds);
      else if (Array.isArray(value)) score += this.list(value, schema, old);
      else if (isObject(value)) score += this.object(value, schema, old);
    }
    if (schema.enum) this.enum(value, schema.enum);
    if (old !== undefined && this.faults.length > before && isUnchanged(value, old, schema))
      this.faults.length = before;
    return score;
  }

  private fault(reason: FaultReason, message: string, serverField?: string): void {
    this.options.spend(this.position.length);
    this.faults.push({ position: [...this.position], reason, message, immutable: false, serverField });
  }

  private type(value: unknown, schema: JsonSchema): number {
    const { type } = schema;
    const isIntOrString = schema["x-kubernetes-int-or-string"] === true;
    if (!type && !isIntOrString) return 0;
    const found = typeOf(value);
    const fits = isIntOrString
      ? found === "integer" || found === "string"
      : found === type || (found === "integer" && type === "number");
    if (fits || (value === null && schema.nullable)) return 2;
    // The server takes a list for a string that has a format.
    if (found === "array" && type === "string" && formatCheck(schema.format)) return 2;
    const expected = isIntOrString ? "an integer or a string" : TYPE_NAMES[type as string];
    this.fault(
      "FieldValueTypeInvalid",
      `must be ${expected}, not ${found === "boolean" ? "a boolean" : TYPE_NAMES[found]}`,
    );
    return 1;
  }

  private text(value: string, { bounds, pattern, format, type }: JsonSchema): number {
    const { matches, spend } = this.options;
    if (bounds || pattern || format) spend(value.length >> 4);
    const length = bounds ? countCharacters(value) : 0;
    if (length > (bounds?.maxLength ?? Infinity))
      this.fault("FieldValueTooLong", `may have at most ${bounds?.maxLength} characters`);
    else if (length < (bounds?.minLength ?? 0))
      this.fault("FieldValueInvalid", `must have at least ${bounds?.minLength} characters`);
    else if (pattern && matches && !matches(pattern, value))
      this.fault("FieldValueInvalid", `must match ${quote(pattern)}`);

    const hasFormat = type === "string" || !type ? formatCheck(format) : undefined;
    if (hasFormat && !hasFormat(value)) this.fault("FieldValueTypeInvalid", `must have the format ${format}`);
    return hasFormat ? 2 : 1;
  }

  private number(value: number, bounds: Bounds | undefined): number {
    if (!bounds) return 2;
    const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum, exclusiveMaximum, multipleOf } = bounds;
    if (multipleOf !== undefined && !isMultiple(value, multipleOf))
      this.fault("FieldValueInvalid", `must be a multiple of ${multipleOf}`);
    if (exclusiveMinimum ? value <= minimum : value < minimum)
      this.fault("FieldValueInvalid", `must be ${exclusiveMinimum ? "above" : "at least"} ${minimum}`);
    if (exclusiveMaximum ? value >= maximum : value > maximum)
      this.fault("FieldValueInvalid", `must be ${exclusiveMaximum ? "below" : "at most"} ${maximum}`);
    return 2;
  }

  private list(value: readonly unknown[], schema: JsonSchema, old: unknown): number {
    const { items, bounds } = schema;
    let score = 2;
    if (items) {
      const earlier = oldItems(value, old, schema);
      for (let index = 0; index < value.length; index++)
        score += this.child(index, value[index], items, earlier?.[index]);
    }
    if (bounds) this.size(value.length, bounds.minItems, bounds.maxItems, "items");
    return score;
  }

  private object(value: JsonObject, schema: JsonSchema, old: unknown): number {
    const { bounds, required } = schema;
    let score = 1;
    let count = 0;
    for (const key in value) {
      count++;
      const property = propertyOf(schema, key);
      if (property) score += this.child(key, value[key], property, oldProperty(old, key));
      else if (schema.additionalProperties === false)
        this.fault("FieldValueInvalid", `may not have the key ${quote(key)}`);
    }
    this.options.spend((count + (required?.length ?? 0)) >> 2);
    if (bounds) this.size(count, bounds.minProperties, bounds.maxProperties, "fields");
    for (const key of required ?? []) {
      if (Object.hasOwn(value, key)) continue;
      this.position.push(key);
      this.fault("FieldValueRequired", "is required");
      this.position.pop();
    }
    return score;
  }

  private child(step: string | number, value: unknown, schema: JsonSchema, old: unknown): number {
    this.position.push(step);
    const score = this.visit(value, schema, old);
    this.position.pop();
    return score;
  }

  private size(size: number, least = 0, most = Infinity, what: string): void {
    if (size < least) this.fault("FieldValueInvalid", `must have at least ${least} ${what}`);
    if (size > most) this.fault("FieldValueTooMany", `may have at most ${most} ${what}`);
  }

  private enum(value: unknown, allowed: readonly unknown[]): void {
    const isScalar = typeof value !== "object";
    this.options.spend(isScalar ? allowed.length >> 4 : allowed.length);
    // The server cuts a number to compare it with an integer. It matches null with nothing, not even with null.
    if (typeof value === "number" && allowed.includes(Math.trunc(value))) return;
    if (isScalar ? allowed.includes(value) : value !== null && allowed.some((option) => equal(option, value))) return;
    const listed = allowed.slice(0, MOST_ENUM_LISTED).map((option) => JSON.stringify(option).slice(0, 100));
    const more = allowed.length > listed.length ? ` and ${allowed.length - listed.length} more` : "";
    const found = typeof value === "string" ? `, not ${quote(value)}` : "";
    this.fault("FieldValueNotSupported", `must be one of ${listed.join(", ")}${more}${found}`);
  }

  private junctors(value: unknown, { anyOf, oneOf, allOf, not }: Junctors): number {
    let score = 0;
    if (anyOf) score += this.alternatives(value, anyOf, "anyOf");
    if (oneOf) score += this.alternatives(value, oneOf, "oneOf");
    if (allOf) {
      const before = this.faults.length;
      for (const branch of allOf) score += this.visit(value, branch, undefined);
      if (this.faults.length > before)
        this.fault("FieldValueInvalid", "must match every schema of its allOf", NO_FIELD);
    }
    if (not && this.attempt(value, not).faults.length === 0)
      this.fault("FieldValueInvalid", 'must not match the schema of its "not"', NO_FIELD);
    return score;
  }

  private alternatives(value: unknown, branches: readonly JsonSchema[], keyword: "anyOf" | "oneOf"): number {
    let closest: Attempt | undefined;
    const passed: Attempt[] = [];
    for (const branch of branches) {
      const attempt = this.attempt(value, branch);
      if (attempt.faults.length === 0) passed.push(attempt);
      else if (!closest || attempt.score > closest.score) closest = attempt;
      if (keyword === "anyOf" && passed.length > 0) break;
    }
    if (passed.length === 1) return passed[0]!.score;
    const problem =
      keyword === "anyOf" ? "a schema of its anyOf" : `exactly one schema of its oneOf, not ${passed.length}`;
    this.fault("FieldValueInvalid", `must match ${problem}`, NO_FIELD);
    if (passed.length > 0 || !closest) return 0;
    for (const fault of closest.faults) this.faults.push(fault);
    return closest.score;
  }

  private attempt(value: unknown, branch: JsonSchema): Attempt {
    const before = this.faults.length;
    const score = this.visit(value, branch, undefined);
    return { faults: this.faults.splice(before), score };
  }
}

function typeOf(value: unknown): string {
  if (typeof value === "number") return Number.isInteger(value) && Math.abs(value) <= 2 ** 63 ? "integer" : "number";
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** In code points, as Go counts. */
function countCharacters(text: string): number {
  let count = text.length;
  for (let i = 0; i < text.length; i++) if ((text.codePointAt(i) as number) > 0xffff) count--;
  return count;
}

function isMultiple(value: number, factor: number): boolean {
  // For a whole value the server drops the factor's fraction.
  if (Number.isInteger(value)) return factor >= 1 && value % Math.trunc(factor) === 0;
  const quotient = factor < 1 ? (1 / factor) * value : value / factor;
  return factor > 0 && Math.abs(quotient - Math.round(quotient)) <= 1e-9 * Math.abs(quotient);
}
