import { DeploywrightError } from "../error/error.js";
import { isEmpty, isObject, type JsonObject, setOwn } from "../object/json.js";
import { assertDepth, Budget, copyAsWire, isDate, toWire } from "../object/wire.js";
import { zeroOf } from "./compile.js";
import { fillDefaults, fillZeros } from "./defaults.js";
import { readScalar, wrongType } from "./scalar.js";
import {
  childSchema,
  type Field,
  fieldIn,
  isZero,
  type ListSchema,
  type MapSchema,
  type Schema,
  type StructSchema,
} from "./schema.js";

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
    return reader.value(value, schema, options.asDeclared === true) as JsonObject;
  } catch (error) {
    throw error instanceof DeploywrightError ? new DecodeError(error, reader.position) : error;
  }
}

/** client-node spells reserved words as `_from` and `_default`, and dashes as in `x_kubernetes_list_type`. */
function wireNameOf(key: string): string {
  return key.startsWith("_") ? key.slice(1) : key.replaceAll("_", "-");
}

class Reader {
  readonly position: (string | number)[] = [];
  private readonly budget = new Budget();

  constructor(private readonly options: ReadOptions) {}

  value(value: unknown, schema: Schema, asDeclared: boolean): unknown {
    if (schema.custom) return this.custom(value, schema, asDeclared);
    switch (schema.type) {
      case "struct":
        if (typeof value === "boolean" && schema.rules.orBoolean) return value;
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

  private struct(value: unknown, schema: StructSchema, asDeclared: boolean): JsonObject {
    // A type may contain itself.
    assertDepth(this.position.length);
    const input = this.object(value);
    const output: JsonObject = {};
    for (const key in input) {
      const child = input[key];
      if (child == null) {
        if (child === null && schema.open && !schema.fields.has(key)) setOwn(output, key, null);
        continue;
      }
      const field = schema.fields.get(key) ?? (schema.open ? undefined : schema.fields.get(wireNameOf(key)));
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

  /** A CRD's value is pruned and defaulted, whatever its type: validation judges that later. */
  private custom(input: unknown, schema: Schema, asDeclared: boolean): unknown {
    if (typeof input !== "object" || input === null) return this.unknown(input);
    const value = Array.isArray(input) || Object.getPrototypeOf(input) === Object.prototype ? input : toWire(input);
    if (Array.isArray(value) && schema.type === "list")
      return this.customList(value, schema.item, asDeclared && schema.keys !== undefined);
    if (isObject(value) && (schema.type === "struct" || schema.type === "map"))
      return this.customObject(value, schema, asDeclared && !schema.atomic);
    const copy = this.unknown(value);
    return schema.custom?.preservesUnknown || !this.options.dropUnknown ? copy : withoutFields(copy);
  }

  private customList(input: readonly unknown[], item: Schema, asDeclared: boolean): unknown[] {
    const output: unknown[] = [];
    this.budget.spend(2);
    for (let index = 0; index < input.length; index++) {
      this.position.push(index);
      output.push(this.value(input[index] ?? this.inPlaceOfNull(item) ?? null, item, asDeclared));
      this.position.pop();
    }
    return output;
  }

  private customObject(input: JsonObject, schema: StructSchema | MapSchema, asDeclared: boolean): JsonObject {
    const output: JsonObject = {};
    this.budget.spend(2);
    for (const key in input) {
      const child = input[key];
      const field = fieldIn(schema, key);
      if (child === undefined || (field?.assigned && !this.options.keepAssigned)) continue;
      this.position.push(key);
      if (schema.type === "struct" && !field) this.unknownField(output, key, child, schema);
      else if (field && !field.schema.custom) this.metaField(output, field, child, asDeclared);
      else {
        const of = childSchema(schema, key);
        // A field's default is filled in below, with those of the fields that are absent.
        const value = child ?? (field && !of.custom?.nullable ? undefined : this.inPlaceOfNull(of));
        this.budget.spend(key.length);
        if (value !== undefined) setOwn(output, key, this.value(value, of, asDeclared));
      }
      this.position.pop();
    }
    if (schema.type === "struct" && !this.options.withoutDefaults) this.customDefaults(output, schema, asDeclared);
    return output;
  }

  /** The apiVersion, kind or metadata of a whole object, which the server does decode. */
  private metaField(output: JsonObject, field: Field, input: unknown, asDeclared: boolean): void {
    if (input === null) return;
    if (this.options.onWrongType) this.fieldOrWrongType(output, field, input);
    else this.field(output, field, input, asDeclared);
  }

  private customDefaults(output: JsonObject, schema: StructSchema, asDeclared: boolean): void {
    for (const field of schema.defaulted) {
      if (Object.hasOwn(output, field.name)) continue;
      // It is read even where it is left to the server, since defaults can multiply an object's size.
      const fallback = this.value(field.schema.custom?.default ?? field.fill?.(output), field.schema, false);
      if (!asDeclared) setOwn(output, field.name, fallback);
    }
  }

  /** Null where that is allowed, or else the default, if there is one. */
  private inPlaceOfNull({ custom }: Schema): unknown {
    if (!custom || custom.nullable) return null;
    return this.options.withoutDefaults ? undefined : custom.default;
  }

  private object(value: unknown): JsonObject {
    this.budget.spend(2);
    if (!isObject(value)) return wrongType(value, "a plain object");
    const isPlainEnough =
      Object.getPrototypeOf(value) === Object.prototype || !(isDate(value) || Symbol.iterator in value);
    return isPlainEnough ? value : wrongType(value, "a plain object");
  }
}

/** What pruning leaves of a value that no schema describes. */
function withoutFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutFields);
  return isObject(value) ? {} : value;
}
