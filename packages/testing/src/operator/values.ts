// Values that a schema may allow. The server has the last word on each.
import { equal, getOwn, isObject, type JsonObject } from "@deploywright/model";

/** A node of a CRD's `openAPIV3Schema`, as far as it is read here. */
export type FieldSchema = {
  readonly type?: string;
  readonly format?: string;
  readonly default?: unknown;
  readonly example?: unknown;
  readonly enum?: readonly unknown[];
  readonly minimum?: number;
  readonly maximum?: number;
  readonly multipleOf?: number;
  readonly minLength?: number;
  readonly minItems?: number;
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, FieldSchema>>;
  readonly additionalProperties?: FieldSchema | boolean;
  readonly items?: FieldSchema;
  readonly "x-kubernetes-int-or-string"?: boolean;
};

/** A count beyond this would only make a run slow. */
const LARGEST_COUNT = 12;
const MOST_CHOICES = 6;
/** For a text with no value to start from, in the shapes that patterns most often ask for. */
const TEXTS = [
  "sample",
  "1Gi",
  "0 3 * * *",
  "30s",
  "1.2.3",
  "v1.2.3",
  "sample.example.com",
  "https://example.com",
  "/sample",
  "10.0.0.0/8",
  "10.0.0.1",
  "SAMPLE",
  "1",
];
const FORMATTED: Readonly<Record<string, string>> = {
  "date-time": "2031-01-01T00:00:00Z",
  date: "2031-01-01",
  email: "sample@example.com",
  uuid: "00000000-0000-4000-8000-000000000001",
  ipv4: "10.0.0.1",
  ipv6: "fd00::1",
  byte: "c2FtcGxl",
};

/** Texts of the same shape: one with another last digit, and one with another last letter. */
export function textsNear(text: string): string[] {
  const digit = text.replace(/\d(?=\D*$)/, (last) => String(last === "9" ? 8 : Number(last) + 1));
  const letter = text.replace(/[a-z](?=[^a-z]*$)/i, (last) =>
    String.fromCharCode(last.charCodeAt(0) + (/z/i.test(last) ? -1 : 1)),
  );
  return [digit, letter].filter((each) => each !== text);
}

/** Other values for a field, in groups: of each group, the first that the server takes is tried. */
export function alternativesTo(value: unknown, schema: FieldSchema): unknown[][] {
  if (schema.enum)
    return schema.enum
      .filter((each) => each !== value)
      .slice(0, MOST_CHOICES)
      .map((each) => [each]);
  if (schema.type === "boolean") return value === undefined ? [[true], [false]] : [[!value]];
  if (value === undefined) return [samplesOf(schema)];
  if (typeof value === "string") return [[...textsNear(value), ...samplesOf(schema)]];
  if (typeof value === "number") return numbersNear(value, schema);
  if (Array.isArray(value)) {
    const items = [...samplesOf(schema.items ?? {}), ...variantsOf(value.at(-1))];
    const added = items.filter((item) => !value.some((each) => clashes(item, each))).map((item) => [...value, item]);
    // Without its first item, all the others move.
    const shorter = [value.slice(0, -1), value.slice(1)].slice(0, value.length);
    return [added, ...shorter.map((list) => [list])];
  }
  if (!isObject(value) || !isObject(schema.additionalProperties)) return [];
  return [samplesOf(schema.additionalProperties).map((entry) => ({ ...value, sample: entry }))];
}

function numbersNear(value: number, { minimum, maximum = Infinity, multipleOf: step = 1 }: FieldSchema): number[][] {
  // Where no bound is stated, zero and less often mean nothing to the operator.
  const least = minimum !== undefined && minimum >= -LARGEST_COUNT ? minimum : Math.min(value, 1);
  const within = (group: number[]): number[] => group.filter((each) => each >= least && each <= maximum);
  const up = [value + step, value + 2 * step, value * 2];
  const down = [value - step, value - 2 * step, value / 2];
  return [up, down, least === minimum ? [least] : [], maximum <= LARGEST_COUNT ? [maximum, maximum - step] : []].map(
    within,
  );
}

/** Whether a list with both would mean the same as without one, or have two of one name. */
const clashes = (a: unknown, b: unknown): boolean =>
  equal(a, b) || (isObject(a) && isObject(b) && a.name !== undefined && a.name === b.name);

/** A list's item again, under another name. */
function variantsOf(item: unknown): unknown[] {
  if (typeof item === "string") return textsNear(item);
  if (typeof item === "number") return [item + 1];
  if (!isObject(item)) return [];
  return [
    Object.fromEntries(
      Object.entries(item).map(([key, part]) => [key, isObject(part) ? part : (variantsOf(part)[0] ?? part)]),
    ),
  ];
}

/** Small values for a field that has none, the likeliest first. */
function samplesOf(schema: FieldSchema): unknown[] {
  const stated = [schema.default, schema.example, ...(schema.enum ?? [])].filter((each) => each !== undefined);
  return schema.enum ? stated : [...stated, ...inventedFor(schema)];
}

function inventedFor(schema: FieldSchema): unknown[] {
  const { type, format = "", minimum = 1, maximum = Infinity, minLength = 0, required = [], properties = {} } = schema;
  if (type === "boolean") return [true];
  if (type === "string")
    return [getOwn(FORMATTED, format) ?? [], TEXTS.map((text) => text.padEnd(minLength, "x"))].flat();
  if (type === "integer" || type === "number" || schema["x-kubernetes-int-or-string"]) {
    const first = Math.min(Math.max(minimum, 1), maximum);
    return [first, first + 1, schema.multipleOf ?? first + 2];
  }
  if (type === "array")
    return samplesOf(schema.items ?? {}).map((item) => Array(Math.max(1, schema.minItems ?? 1)).fill(item));
  if (type !== "object") return [];
  if (isObject(schema.additionalProperties))
    return samplesOf(schema.additionalProperties).map((sample) => ({ sample }));
  const fields = required.map((name) => [name, samplesOf(getOwn(properties, name) ?? {})] as const);
  const count = Math.max(1, ...fields.map(([, samples]) => samples.length));
  const nth = (index: number): JsonObject =>
    Object.fromEntries(fields.map(([name, samples]) => [name, samples[index] ?? samples[0]]));
  // Each field alone takes each of its samples, as their patterns differ.
  const singly = fields.flatMap(([name, samples]) => samples.slice(1).map((sample) => ({ ...nth(0), [name]: sample })));
  return [nth(0), ...singly, ...Array.from({ length: count - 1 }, (_, index) => nth(index + 1))];
}

/** A value that no schema vouches for, and the name of the field that it is in. */
export type Guess = { readonly field: string; readonly text: string };

/** The texts in a new value that the schema does not spell out, and its numbers if there was none before. */
export function guessesIn(field: string, value: unknown, before: unknown, schema: FieldSchema): Guess[] {
  if (schema.enum || value === schema.default || value === before) return [];
  if (typeof value === "string") return [{ field, text: value }];
  if (typeof value === "number")
    return before === undefined && !((schema.minimum ?? -1) >= 0) ? [{ field, text: String(value) }] : [];
  if (typeof value !== "object" || value === null) return [];
  const hasMoved = (part: unknown): boolean => Array.isArray(before) && before.some((item) => equal(item, part));
  return Object.entries(value).flatMap(([key, part]) =>
    hasMoved(part)
      ? []
      : guessesIn(schema.properties ? key : field, part, getOwn(Object(before), key), schemaAt(schema, key)),
  );
}

export function schemaAt({ items, properties, additionalProperties }: FieldSchema, key: string): FieldSchema {
  return items ?? getOwn(properties, key) ?? (isObject(additionalProperties) ? additionalProperties : {});
}
