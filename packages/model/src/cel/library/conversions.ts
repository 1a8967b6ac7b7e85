import { decodeUtf8, encodeUtf8 } from "../text/bytes.js";
import { formatDateTime, parseDateTime, parseDuration, remainder, SECOND } from "../text/time.js";
import { bytes, duration, fail, int, kindOf, type Scalar, timestamp } from "../value/value.js";
import { type Timestamp, uint, type Value } from "../value/value.js";
import type { Library } from "./library.js";

const QUALIFIED_NAMES = new Map([
  ["duration", "google.protobuf.Duration"],
  ["timestamp", "google.protobuf.Timestamp"],
  ["optional", "optional_type"],
  ["IP", "net.IP"],
  ["CIDR", "net.CIDR"],
]);
const PLAIN_NAMES = new Set(["bool", "int", "uint", "double", "string", "bytes", "list", "map", "null_type", "type"]);

/** The type that a name stands for, as in `type(self) == string`. */
export function typeNamed(name: string): Scalar | undefined {
  const isType = PLAIN_NAMES.has(name) || [...QUALIFIED_NAMES.values()].includes(name);
  return isType ? { kind: "type", value: name } : undefined;
}

function cannotConvert(to: string): never {
  return fail(`type conversion error from 'string' to '${QUALIFIED_NAMES.get(to) ?? to}'`);
}

function parseInteger(text: string, to: "int" | "uint"): bigint {
  const value = (to === "int" ? /^[+-]?0*\d{1,20}$/ : /^0*\d{1,20}$/).test(text) ? BigInt(text) : cannotConvert(to);
  return value === (to === "int" ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value)) ? value : cannotConvert(to);
}

function parseDouble(text: string): number {
  if (/^nan$/i.test(text)) return NaN;
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const value = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
  return Number.isFinite(value) ? value : cannotConvert("double");
}

function parseBool(text: string): boolean {
  if (/^(?:1|t|T|true|TRUE|True)$/.test(text)) return true;
  return /^(?:0|f|F|false|FALSE|False)$/.test(text) ? false : cannotConvert("bool");
}

/** Go's `%g`. */
function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
  if (Object.is(value, -0)) return "-0";
  const isPlain = value === 0 || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6);
  return isPlain ? String(value) : value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
}

function formatDuration(nanos: bigint): string {
  const seconds = Number(nanos) / 1e9;
  return `${nanos !== 0n && Math.abs(seconds) < 1e-6 ? seconds.toFixed(9).replace(/0+$/, "") : seconds}s`;
}

/** `string(value)`, for any value that has such a form. */
export function textOf(value: Value): string {
  if (typeof value === "number") return formatDouble(value);
  if (typeof value !== "object" || value === null) return String(value);
  const scalar = value as Scalar;
  switch (scalar.kind) {
    case "bytes":
      return decodeUtf8(scalar.value as string) ?? fail("invalid UTF-8 in bytes, cannot convert to string");
    case "duration":
      return formatDuration(scalar.value as bigint);
    case "timestamp":
      return formatDateTime({ nanos: scalar.value as bigint, offset: (scalar as Timestamp).offset });
    default:
      return String(scalar.value);
  }
}

const same = (value: Value): Value => value;

export const conversions = (): Library => ({
  "dyn(A): dyn": same,
  "type(A): type": (value: Value) => ({ kind: "type", value: QUALIFIED_NAMES.get(kindOf(value)) ?? kindOf(value) }),
  "string(string|int|uint|double|bool|bytes|duration|timestamp|IP|CIDR): string": textOf,

  "int(int): int": same,
  "int(string): int": (text: string) => parseInteger(text, "int"),
  "int(double): int": (x: number) => (Math.abs(x) < 2 ** 63 ? BigInt(Math.trunc(x)) : fail("integer overflow")),
  "int(uint|duration): int": ({ value }: Scalar<bigint>) => int(value),
  "int(timestamp): int": ({ value }: Timestamp) => (value - remainder(value, SECOND)) / SECOND,

  "uint(uint): uint": same,
  "uint(int): uint": uint,
  "uint(string): uint": (text: string) => uint(parseInteger(text, "uint")),
  "uint(double): uint": (x: number) => uint(x >= 0 && x < Infinity ? BigInt(Math.trunc(x)) : -1n),

  "double(double|int): double": (x: number | bigint) => Number(x),
  "double(uint): double": ({ value }: Scalar<bigint>) => Number(value),
  "double(string): double": parseDouble,

  "bool(bool): bool": same,
  "bool(string): bool": parseBool,

  "bytes(bytes): bytes": same,
  "bytes(string): bytes": (text: string) => bytes(encodeUtf8(text)),

  "duration(duration): duration": same,
  "duration(string): duration": (text: string) => duration(parseDuration(text) ?? cannotConvert("duration")),

  "timestamp(timestamp): timestamp": same,
  "timestamp(int): timestamp": (seconds: bigint) => timestamp(seconds * SECOND, 0),
  "timestamp(string): timestamp": (text: string) => {
    const { nanos, offset } = parseDateTime(text) ?? cannotConvert("timestamp");
    return timestamp(nanos, offset);
  },
});
