import { DeploywrightError } from "../error/error.js";
import { quote } from "../error/printable.js";
import { attempt, type Result } from "../error/result.js";
import { LIMITS } from "../object/limits.js";

/** The notation of a quantity: `1500m`, `1Gi` or `1e3`. */
export type QuantityFormat = "DecimalSI" | "BinarySI" | "DecimalExponent";

/** An exact amount, such as of CPU or memory. */
export type Quantity = {
  /** The amount in billionths, the finest that Kubernetes keeps. */
  readonly nanos: bigint;
  readonly format: QuantityFormat;
  /** The text as written, where the API server keeps it instead of rewriting it (`+1`, `1e3`). */
  readonly spelling?: string;
};

const GRAMMAR = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_PREFIXES = "KMGTPE";
/** What people nearly always write. It is canonical as it stands. */
const COMMON = /^([1-9]\d{0,2})(m|Mi|Gi|)$/;
const COMMON_UNITS: Readonly<Record<string, bigint>> = {
  m: 1_000_000n,
  "": 1_000_000_000n,
  Mi: 1_048_576_000_000_000n,
  Gi: 1_073_741_824_000_000_000n,
};
const NANOS_PER_UNIT = 1_000_000_000n;
const NANOS_PER_MILLI = 1_000_000n;
const LARGEST_BINARY = 9_223_372_036_854_775_807_000_000_000n;

/** Reads a quantity as the API server does. What is finer than a billionth rounds away from zero. */
export function parseQuantity(text: string | number): Result<Quantity> {
  return attempt(() => readQuantity(text));
}

/** {@link parseQuantity} for internals: it throws. */
export function readQuantity(input: string | number): Quantity {
  const common = typeof input === "string" ? COMMON.exec(input) : null;
  if (common) {
    const [, digits = "", suffix = ""] = common;
    return {
      nanos: BigInt(digits) * (COMMON_UNITS[suffix] as bigint),
      format: suffix.length === 2 ? "BinarySI" : "DecimalSI",
    };
  }
  const text = typeof input === "string" || typeof input === "number" ? String(input) : "";
  if (text.length > LIMITS.quantityLength) refuse(text, `it is longer than ${LIMITS.quantityLength} characters`);
  const trimmed = text.trim();
  const match = trimmed === "" ? null : GRAMMAR.exec(trimmed);
  if (!match) return refuse(text, "write a number with an optional suffix, such as 500m, 2 or 1Gi");

  const [, sign, paddedWhole = "", fraction = "", binaryPrefix, exponentText, suffix = ""] = match;
  const exponent = exponentText === undefined ? DECIMAL_SUFFIXES.indexOf(suffix) * 3 - 9 : Number(exponentText);
  if (Math.abs(exponent) > LIMITS.quantityExponent) refuse(text, `its exponent is beyond ±${LIMITS.quantityExponent}`);
  const whole = paddedWhole.replace(/^0+/, "") || "0";
  const digits = whole + fraction;
  const scale = exponent - fraction.length;
  const bits = binaryPrefix === undefined ? 0 : (BINARY_PREFIXES.indexOf(binaryPrefix) + 1) * 10;

  const unscaled = BigInt(digits) << BigInt(bits);
  let nanos = scale >= -9 ? unscaled * 10n ** BigInt(scale + 9) : divideAway(unscaled, 10n ** BigInt(-9 - scale));
  if (bits > 0 && nanos > LARGEST_BINARY) nanos = LARGEST_BINARY;
  if (sign === "-") nanos = -nanos;

  // The server keeps the text when a cheap test takes it for canonical, even where it is not.
  const looksCanonical =
    bits > 0
      ? fraction === "" && whole.length + (bits * 3) / 10 <= 14 && Number(whole) % 8 !== 0
      : digits.length <= 18 && scale >= -9 && scale % 3 === 0 && !digits.endsWith("000") && whole !== "0";
  const format = bits > 0 ? "BinarySI" : exponentText === undefined ? "DecimalSI" : "DecimalExponent";
  return looksCanonical ? { nanos, format, spelling: trimmed } : { nanos, format };
}

function refuse(text: string, why: string): never {
  throw new DeploywrightError("BadRequest", `${quote(text)} is not a quantity: ${why}`);
}

/** Whether text is a quantity that the server stores as it is. False only means that it takes a closer look. */
export function isPlainlyCanonical(text: string): boolean {
  return COMMON.test(text);
}

/** A computed amount, to be written in the given notation. */
export function quantityOf(nanos: bigint, format: QuantityFormat = "DecimalSI"): Quantity {
  return { nanos, format };
}

/** Writes a quantity as the API server would store it: 0.5 is `500m`, and 1024Mi is `1Gi`. */
export function formatQuantity({ nanos, format, spelling }: Quantity): string {
  if (spelling !== undefined) return spelling;
  if (nanos === 0n) return "0";
  const units = nanos / NANOS_PER_UNIT;
  if (format === "BinarySI" && nanos % NANOS_PER_UNIT === 0n && (units >= 1024n || units <= -1024n)) {
    const [mantissa, steps] = factorOut(units, 1024n, BINARY_PREFIXES.length);
    return steps === 0 ? `${mantissa}` : `${mantissa}${BINARY_PREFIXES[steps - 1]}i`;
  }
  const [mantissa, steps] = factorOut(
    nanos,
    1000n,
    format === "DecimalExponent" ? Infinity : DECIMAL_SUFFIXES.length - 1,
  );
  if (format !== "DecimalExponent") return `${mantissa}${DECIMAL_SUFFIXES[steps]}`;
  return steps === 3 ? `${mantissa}` : `${mantissa}e${steps * 3 - 9}`;
}

function factorOut(value: bigint, factor: bigint, most: number): [bigint, number] {
  let steps = 0;
  for (; steps < most && value % factor === 0n; steps++) value /= factor;
  return [value, steps];
}

/** Orders two quantities by amount, whatever their notation. */
export function compareQuantities(a: Quantity, b: Quantity): -1 | 0 | 1 {
  return a.nanos < b.nanos ? -1 : a.nanos > b.nanos ? 1 : 0;
}

/** The amount in thousandths, rounded away from zero. */
export function toMilli(quantity: Quantity): bigint {
  return divideAway(quantity.nanos, NANOS_PER_MILLI);
}

/** The quantity as a resource list holds it: whole thousandths. */
export function roundToMilli(quantity: Quantity): Quantity {
  const nanos = toMilli(quantity) * NANOS_PER_MILLI;
  return nanos === quantity.nanos ? quantity : { nanos, format: quantity.format };
}

function divideAway(value: bigint, divisor: bigint): bigint {
  return (value + (value < 0n ? 1n - divisor : divisor - 1n)) / divisor;
}
