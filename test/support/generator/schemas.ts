// Random schemas, each spelt in three libraries, with values that fit them and values that nearly do.
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import fc from "fast-check";
import * as v from "valibot";
import { z } from "zod";

export type Spelling = "zod" | "arktype" | "valibot";
type Shape = Record<Spelling, any> & { values: fc.Arbitrary<unknown>; fallback?: unknown };

const integers = fc.integer({ min: -2, max: 12 });
const words = fc.constantFrom("", "a", "ab", "abc", "A1", "fast", "slow", "é", "a-b-c-d");
const numbers = fc.constantFrom(-1, 0, 0.5, 1, 2.5, 10, 10.5);

const scalars: fc.Arbitrary<Shape> = fc.oneof(
  fc.constant({
    zod: z.boolean(),
    arktype: type("boolean"),
    valibot: v.boolean(),
    values: fc.boolean(),
    fallback: false,
  }),
  fc.tuple(fc.integer({ min: -1, max: 2 }), fc.integer({ min: 8, max: 12 })).map(([min, max]) => ({
    zod: z.int().min(min).max(max),
    arktype: type("number.integer").atLeast(min).atMost(max),
    valibot: v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max)),
    values: integers,
    fallback: 3,
  })),
  fc.constant({
    zod: z.number().gt(0).lt(10.5),
    arktype: type("0 < number < 10.5"),
    valibot: v.pipe(v.number(), v.gtValue(0), v.ltValue(10.5)),
    values: numbers,
    fallback: 2.5,
  }),
  fc.integer({ min: 1, max: 2 }).map((least) => ({
    zod: z.string().min(least).max(4),
    arktype: type("string").atLeastLength(least).atMostLength(4),
    valibot: v.pipe(v.string(), v.minLength(least), v.maxLength(4)),
    values: words,
    fallback: "abc",
  })),
  fc.constantFrom(/^[a-z]+$/, /^[\w\u00e9]*$/, /a|A/).map((pattern) => ({
    zod: z.string().regex(pattern),
    arktype: type(pattern),
    valibot: v.pipe(v.string(), v.regex(pattern)),
    values: words,
    fallback: "a",
  })),
  fc.constant({
    zod: z.enum(["fast", "slow"]),
    arktype: type("'fast' | 'slow'"),
    valibot: v.picklist(["fast", "slow"]),
    values: fc.constantFrom("fast", "slow", "fast", "slow", "other"),
    fallback: "slow",
  }),
  fc.constant({
    zod: z.union([z.int().min(0), z.string().min(1)]),
    arktype: type("number.integer >= 0 | string >= 1"),
    valibot: v.union([v.pipe(v.number(), v.integer(), v.minValue(0)), v.pipe(v.string(), v.minLength(1))]),
    values: fc.oneof(integers, words),
    fallback: "25%",
  }),
  fc.constant({
    zod: z.discriminatedUnion("type", [
      z.object({ type: z.literal("disk"), size: z.int() }),
      z.object({ type: z.literal("bucket"), url: z.string() }),
    ]),
    arktype: type({ type: "'disk'", size: "number.integer" }).or({ type: "'bucket'", url: "string" }),
    valibot: v.variant("type", [
      v.object({ type: v.literal("disk"), size: v.pipe(v.number(), v.integer()) }),
      v.object({ type: v.literal("bucket"), url: v.string() }),
    ]),
    values: fc.constantFrom(
      { type: "disk", size: 1 },
      { type: "bucket", url: "u" },
      { type: "disk", size: 2 },
      { type: "disk", url: "u" },
      { type: "tape" },
    ),
  }),
);

// Never null: where a schema does not allow it, the server drops it and does not refuse it.
const sometimesWrong = (values: fc.Arbitrary<unknown>) =>
  fc.oneof({ arbitrary: values, weight: 30 }, fc.constantFrom<unknown>(true, 1.5, "text", ["x"]));

function objectOf(fields: [Shape, "required" | "optional" | "default"][]): Shape {
  const shape: Record<Spelling | "values", any> = { zod: {}, arktype: {}, valibot: {}, values: {} };
  fields.forEach(([field, presence], index) => {
    const name = `f${index}`;
    const hasDefault = presence === "default" && field.fallback !== undefined;
    const isOptional = presence !== "required";
    shape.zod[name] = hasDefault ? field.zod.default(field.fallback) : isOptional ? field.zod.optional() : field.zod;
    shape.arktype[name] = hasDefault
      ? field.arktype.default(field.fallback)
      : isOptional
        ? field.arktype.optional()
        : field.arktype;
    shape.valibot[name] = isOptional
      ? v.optional(field.valibot, hasDefault ? field.fallback : undefined)
      : field.valibot;
    shape.values[name] = fc.option(sometimesWrong(field.values), { nil: undefined, freq: isOptional ? 2 : 15 });
  });
  return {
    zod: z.object(shape.zod),
    arktype: type(shape.arktype),
    valibot: v.object(shape.valibot),
    values: fc.record(shape.values),
  };
}

function shapes(depth: number): fc.Arbitrary<Shape> {
  if (depth === 0) return scalars;
  const inner = shapes(depth - 1);
  return fc.oneof(
    { arbitrary: scalars, weight: 3 },
    objects(depth - 1),
    inner.map((item) => ({
      zod: z.array(item.zod).max(2),
      arktype: item.arktype.array().atMostLength(2),
      valibot: v.pipe(v.array(item.valibot), v.maxLength(2)),
      values: fc.array(item.values, { maxLength: 3 }),
    })),
    scalars.map((item) => ({
      zod: z.record(z.string(), item.zod),
      arktype: type({ "[string]": item.arktype }),
      valibot: v.record(v.string(), item.valibot),
      values: fc.dictionary(fc.constantFrom("a", "b.c/d"), item.values, { maxKeys: 2 }),
    })),
    scalars.map((item) => ({
      zod: item.zod.nullable(),
      arktype: item.arktype.or("null"),
      valibot: v.nullable(item.valibot),
      values: fc.option(item.values, { freq: 2 }),
    })),
  );
}

const objects = (depth: number): fc.Arbitrary<Shape> =>
  fc
    .array(fc.tuple(shapes(depth), fc.constantFrom("required" as const, "optional" as const, "default" as const)), {
      minLength: 1,
      maxLength: 3,
    })
    .map(objectOf);

/** Schemas of a spec in one library, each with some values as JSON carries them. */
export function sampleSchemas(spelling: Spelling, seed: number, count: number, valuesEach: number) {
  return fc.sample(objects(2), { seed, numRuns: count }).map((shape, index) => ({
    schema: spelling === "valibot" ? toStandardJsonSchema(shape.valibot) : shape[spelling],
    values: fc
      .sample(shape.values, { seed: seed + index, numRuns: valuesEach })
      .map((value) => JSON.parse(JSON.stringify(value))),
  }));
}
