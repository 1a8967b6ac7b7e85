import { DeploywrightError } from "../error/error.js";
import { formatMicroTime, formatTime } from "../object/object.js";
import { isDate } from "../object/wire.js";
import { formatQuantity, isPlainlyCanonical, readQuantity, roundToMilli } from "../quantity/quantity.js";
import { canonicalBase64 } from "./base64.js";
import type { ScalarType } from "./schema.js";

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

const isInt32 = (value: unknown): boolean => typeof value === "number" && (value | 0) === value;

/** A scalar in the form in which the server stores it. Throws if it is of the wrong type. */
export function readScalar(value: unknown, type: ScalarType): unknown {
  switch (type) {
    case "string":
      return typeof value === "string" ? value : wrongType(value, "a string");
    case "boolean":
      return typeof value === "boolean" ? value : wrongType(value, "true or false");
    case "int32":
      return isInt32(value) ? value : wrongType(value, "a 32-bit integer");
    case "int64":
      return Number.isInteger(value) && Math.abs(value as number) <= 2 ** 63
        ? value
        : wrongType(value, "a 64-bit integer");
    case "number":
      return Number.isFinite(value) ? value : wrongType(value, "a number");
    case "intOrString":
      return typeof value === "string" || isInt32(value) ? value : wrongType(value, "a 32-bit integer or a string");
    case "quantity":
    case "resourceAmount":
      return readAmount(value, type);
    case "bytes":
      return (
        canonicalBase64(readScalar(value, "string") as string) ??
        refuse("must be base64. Encode it, or use a field for plain text")
      );
    case "time":
    case "microTime":
      return readTime(value, type);
  }
}

function readAmount(value: unknown, type: ScalarType): string {
  if (typeof value === "string" && isPlainlyCanonical(value)) return value;
  if (typeof value !== "string" && typeof value !== "number") return wrongType(value, "a quantity");
  const quantity = readQuantity(value);
  return formatQuantity(type === "resourceAmount" ? roundToMilli(quantity) : quantity);
}

function readTime(value: unknown, type: ScalarType): string {
  const parts = typeof value === "string" ? RFC_3339.exec(value) : null;
  const time = isDate(value) ? value.getTime() : parts ? Date.parse(parts[0]) : Number.NaN;
  if (Number.isNaN(time)) return refuse("must be a time such as 2030-01-01T00:00:00Z");
  if (type === "time") return formatTime(time);
  if (!parts) return formatMicroTime(time);
  return parts[1]?.length === 7
    ? formatTime(time).replace("Z", `${parts[1]}Z`)
    : refuse("must be a time with six fractional digits");
}

/** Says what is there by its type alone: the value may be a Secret's. */
export function wrongType(value: unknown, expected: string): never {
  const found = Array.isArray(value) ? "a list" : typeof value === "object" ? "an object" : `a ${typeof value}`;
  const isScalar = typeof value === "number" || typeof value === "boolean";
  const advice = expected === "a string" && isScalar ? ". Put it in quotes" : "";
  return refuse(
    typeof value === "number" && expected.includes("integer")
      ? `must be ${expected}`
      : `must be ${expected}, not ${found}${advice}`,
  );
}

function refuse(message: string): never {
  throw new DeploywrightError("BadRequest", message);
}
