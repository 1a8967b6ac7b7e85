import { getOwn, isObject, type JsonObject } from "../../object/json.js";
import { decodeBase64Url } from "../text/bytes.js";
import { parseDate, parseDateTime, parseSchemaDuration } from "../text/time.js";
import { type CelSchema, propertySchema, unescapeName, valueSchema } from "./schema.js";
import { bytes, duration, fail, hashKey, type List, type MapValue, type Timestamp, type Value } from "./value.js";

/** JSON as a rule sees it: the schema says whether `1` is an int or a double, and whether text is a time. */
export function valueOf(data: unknown, schema: CelSchema): Value {
  if (data === null) return schema.nullable ? null : fail("invalid data, got null for schema with nullable=false");
  if (schema["x-kubernetes-int-or-string"]) return typeof data === "string" ? data : integerOf(data);
  switch (schema.type) {
    case "object":
      return isObject(data) ? new DataMap(data, schema) : mismatch("a map");
    case "array":
      return Array.isArray(data) ? listOf(data, schema) : mismatch("an array");
    case "string":
      return typeof data === "string" ? stringOf(data, schema.format) : mismatch("string");
    case "integer":
      return integerOf(data);
    case "number":
      return typeof data === "number" ? data : mismatch("float");
    case "boolean":
      return typeof data === "boolean" ? data : mismatch("bool");
    default:
      return { kind: "unknown", value: canonicalJson(data) };
  }
}

function mismatch(expected: string): never {
  return fail(`invalid data, expected ${expected}`);
}

const INT_LIMIT = 2 ** 63;

function integerOf(data: unknown): bigint {
  if (typeof data !== "number" || !Number.isInteger(data) || Math.abs(data) > INT_LIMIT) return mismatch("int");
  // JSON.parse rounds the largest int64 up.
  return data === INT_LIMIT ? BigInt(data) - 1n : BigInt(data);
}

function stringOf(text: string, format: string | undefined): Value {
  const invalid = (): never => fail(`Invalid ${format} formatted string ${text}`);
  switch (format) {
    case "duration":
      return duration(parseSchemaDuration(text) ?? invalid());
    case "date":
    case "date-time": {
      const { nanos, offset } = (format === "date" ? parseDate(text) : parseDateTime(text)) ?? invalid();
      return { kind: "timestamp", value: nanos, offset } as Timestamp;
    }
    case "byte":
      return bytes(decodeBase64Url(text) ?? invalid());
    default:
      return text;
  }
}

/** An item that does not fit its schema, as ratcheting allows, fails only a rule that reads it. */
function itemsOf(data: readonly unknown[], schema: CelSchema): Value[] {
  const items: Value[] = [];
  data.forEach((item, index) => {
    try {
      items.push(valueOf(item, schema));
    } catch {
      Object.defineProperty(items, index, { enumerable: true, get: () => valueOf(item, schema) });
    }
  });
  return items;
}

function listOf(data: readonly unknown[], schema: CelSchema): List {
  const items = itemsOf(data, schema.items ?? {});
  const listType = schema["x-kubernetes-list-type"];
  if (listType !== "set" && listType !== "map") return items;
  const keys = schema["x-kubernetes-list-map-keys"];
  const keyOf = (item: Value): unknown => {
    if (!(item instanceof DataMap)) return hashKey(item);
    return canonicalJson(keys?.map((key) => getOwn(item.data, key)) ?? item.data);
  };
  return Object.assign(items, { keyOf });
}

/** Text on which equal JSON values agree. */
export function canonicalJson(data: unknown): string {
  if (Array.isArray(data)) return `[${data.map(canonicalJson).join()}]`;
  if (!isObject(data)) return JSON.stringify(data ?? null);
  const keys = Object.keys(data).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalJson(data[key])}`).join()}}`;
}

/** An object or map of the resource. Each part is converted when a rule first reads it. */
export class DataMap implements MapValue {
  readonly kind = "map";
  private readonly valueSchema: CelSchema | undefined;
  private names?: string[];
  private converted?: Map<string, Value>;

  constructor(
    readonly data: JsonObject,
    private readonly schema: CelSchema,
  ) {
    this.valueSchema = valueSchema(schema);
  }

  size(): number {
    return this.keys().length;
  }

  keys(): readonly string[] {
    return (this.names ??= Object.keys(this.data));
  }

  find(key: Value): Value | undefined {
    return typeof key === "string" ? this.get(this.valueSchema ? key : unescapeName(key)) : undefined;
  }

  /** Whether a rule can read the field. Data that is only preserved is hidden. */
  declares(name: string): boolean {
    return this.schemaOf(name) !== undefined;
  }

  /** A field, by its name in JSON. A property that is null is absent. */
  get(name: string): Value | undefined {
    const data = getOwn(this.data, name);
    if (data === undefined || (data === null && !this.valueSchema)) return undefined;
    const schema = this.schemaOf(name);
    if (!schema) return undefined;
    const value = this.converted?.get(name) ?? valueOf(data, schema);
    if (typeof value === "object") (this.converted ??= new Map()).set(name, value);
    return value;
  }

  private schemaOf(name: string): CelSchema | undefined {
    return this.valueSchema ?? propertySchema(this.schema, name);
  }
}
