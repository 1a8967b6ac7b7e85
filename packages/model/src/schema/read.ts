import { DeploywrightError } from "../error/error.js";
import { isEmpty, isObject, type JsonObject, setOwn } from "../object/json.js";
import { Budget, copyAsWire, isDate } from "../object/wire.js";
import { zeroOf } from "./compile.js";
import { fillDefaults, fillZeros } from "./defaults.js";
import { readScalar, wrongType } from "./scalar.js";
import { type Field, isZero, type ListSchema, type MapSchema, type Schema, type StructSchema } from "./schema.js";

/** A path by position, as it is known while reading. */
export type Position = readonly (string | number)[];

export type ReadOptions = {
  /** Keep what was said, explicit zeros included, and fill in defaults only inside what counts as one value. */
  readonly asDeclared?: boolean;
  /** Keep status and the metadata that only the server sets. */
  readonly keepAssigned?: boolean;
  /** Fill in only what the wire format always carries, such as `resources: {}`. */
  readonly withoutDefaults?: boolean;
  readonly dropUnknown?: boolean;
  readonly onUnknown?: (position: Position) => void;
  /** Leaves a wrongly typed field out instead of failing, and is told where it belongs. */
  readonly onWrongType?: (parent: JsonObject, key: string, value: unknown) => void;
};

/** A value that does not fit its schema. */
export class DecodeError extends Error {
  constructor(
    readonly error: DeploywrightError,
    readonly position: Position,
  ) {
    super(error.message);
  }
}

/** A private copy of untrusted input as wire JSON: types checked, in normal form. Throws a {@link DecodeError}. */
export function readBySchema(value: unknown, schema: StructSchema, options: ReadOptions): JsonObject {
  const reader = new Reader(options);
  try {
    return reader.struct(value, schema, options.asDeclared === true);
  } catch (error) {
    throw error instanceof DeploywrightError ? new DecodeError(error, reader.position) : error;
  }
}

class Reader {
  readonly position: (string | number)[] = [];
  private readonly budget = new Budget();

  constructor(private readonly options: ReadOptions) {}

  private value(value: unknown, schema: Schema, asDeclared: boolean): unknown {
    switch (schema.type) {
      case "struct":
        return this.struct(value, schema, asDeclared && !schema.atomic);
      case "list":
        return this.list(value, schema, asDeclared && schema.keys !== undefined);
      case "map":
        return this.map(value, schema);
      case "any":
        return this.unknown(value);
      default:
        this.budget.spend(typeof value === "string" ? value.length + 2 : 2);
        return readScalar(value, schema.type);
    }
  }

  struct(value: unknown, schema: StructSchema, asDeclared: boolean): JsonObject {
    const input = this.object(value);
    const output: JsonObject = {};
    for (const key in input) {
      const child = input[key];
      if (child == null) {
        if (child === null && schema.open && !schema.fields.has(key)) setOwn(output, key, null);
        continue;
      }
      // client-node spells reserved words with an underscore: `_from`, `_default`.
      const field =
        schema.fields.get(key) ?? (key.startsWith("_") && !schema.open ? schema.fields.get(key.slice(1)) : undefined);
      if (field?.assigned && !this.options.keepAssigned) continue;
      if (typeof child === "string" && child !== "" && field?.schema.type === "string") {
        // Most fields are text, which needs no more than this.
        this.budget.spend(child.length + 2);
        output[field.name] = child;
        continue;
      }
      this.position.push(field?.name ?? key);
      if (!field) this.unknownField(output, key, child, schema);
      else if (this.options.onWrongType) this.fieldOrWrongType(output, field, child);
      else this.field(output, field, child, asDeclared);
      this.position.pop();
    }
    schema.rules.beforeDefaults?.(output);
    if (this.options.withoutDefaults) fillZeros(output, schema);
    else if (!asDeclared) fillDefaults(output, schema);
    return output;
  }

  private field(output: JsonObject, field: Field, input: unknown, asDeclared: boolean): void {
    const { schema } = field;
    const value = this.value(input, schema, asDeclared);
    if (field.zeroIsAbsent) {
      if (schema.type === "map" && isEmpty(value as object)) return;
      // An empty map or keyed list claims nothing. Any other zero says that the field should have no value.
      if (isZero(value) && (!asDeclared || (schema.type === "list" && schema.keys))) return;
    }
    output[field.name] = value;
  }

  private fieldOrWrongType(output: JsonObject, field: Field, input: unknown): void {
    const depth = this.position.length;
    try {
      this.field(output, field, input, false);
    } catch (error) {
      if (!(error instanceof DeploywrightError)) throw error;
      this.position.length = depth;
      this.options.onWrongType?.(output, field.name, this.unknown(input));
    }
  }

  private unknownField(output: JsonObject, key: string, input: unknown, schema: StructSchema): void {
    this.budget.spend(key.length);
    const value = this.unknown(input);
    if (!schema.open) this.options.onUnknown?.([...this.position]);
    if (schema.open || !this.options.dropUnknown) setOwn(output, key, value);
  }

  private unknown(value: unknown): unknown {
    return copyAsWire(value, this.budget, this.position.length);
  }

  private list(value: unknown, schema: ListSchema, asDeclared: boolean): unknown[] {
    if (!Array.isArray(value)) return wrongType(value, "a list");
    const output: unknown[] = [];
    for (let index = 0; index < value.length; index++) {
      this.position.push(index);
      output.push(this.value(value[index] ?? zeroOf(schema.item), schema.item, asDeclared));
      this.position.pop();
    }
    return output;
  }

  private map(value: unknown, schema: MapSchema): JsonObject {
    const input = this.object(value);
    const output: JsonObject = {};
    for (const key in input) {
      const child = input[key];
      if (child === undefined) continue;
      this.budget.spend(key.length);
      this.position.push(key);
      setOwn(output, key, this.value(child ?? zeroOf(schema.value), schema.value, false));
      this.position.pop();
    }
    return output;
  }

  private object(value: unknown): JsonObject {
    this.budget.spend(2);
    if (!isObject(value)) return wrongType(value, "a plain object");
    const isPlainEnough =
      Object.getPrototypeOf(value) === Object.prototype || !(isDate(value) || Symbol.iterator in value);
    return isPlainEnough ? value : wrongType(value, "a plain object");
  }
}
