// These digests tell one version of a value from the next. They hide nothing, so they are never taken of a
// Secret. SHA-256 in JavaScript would cost more than the rest of a plan. They are part of the record's format.
import { childSchema, hashText, isObject, itemSchema, readQuantity, type Schema, scramble } from "@deploywright/model";

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

function hashValue(value: unknown, schema: Schema, seed: number): number {
  if (typeof value === "string") {
    const isAmount = schema.type === "quantity" || schema.type === "resourceAmount";
    return hashText(isAmount ? String(readQuantity(value).nanos) : value, seed);
  }
  if (Array.isArray(value))
    return value.reduce<number>((bits, item) => hashValue(item, itemSchema(schema), bits), scramble(seed + 1));
  if (!isObject(value)) return hashText(String(value), seed + 2);
  let sum = seed + 3;
  for (const key in value) sum = (sum + hashValue(value[key], childSchema(schema, key), hashText(key, seed))) | 0;
  return scramble(sum);
}

const digit = (bits: number, shift: number): number => DIGITS.charCodeAt((bits >>> shift) & 63);

/** 48 bits of a value, as eight characters. The order of keys and the notation of amounts do not count. */
export function digestOf(value: unknown, schema: Schema): string {
  const a = hashValue(value, schema, 0);
  const b = hashValue(value, schema, 0x51ed270b);
  return String.fromCharCode(
    digit(a, 0),
    digit(a, 6),
    digit(a, 12),
    digit(a, 18),
    digit(b, 0),
    digit(b, 6),
    digit(b, 12),
    digit(b, 18),
  );
}
