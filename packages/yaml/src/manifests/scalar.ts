// What unquoted text means to kubectl. It is YAML 1.1 without times and base 60, and with 0o17, 08 and 1e3 as numbers.
const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(?:(0x[0-9a-f]+|0o[0-7]+|0b[01]+|[1-9][0-9]*)|0([0-7]*))$/i;
const FLOAT = /^[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:e[-+]?[0-9]+)?$/i;
// Longer text is out of any number's range, or is padded with zeros past all reason.
const LONGEST_NUMBER = 400;

/** The value of an unquoted scalar. An integer whose digits would not survive as a number is a bigint. */
export function resolvePlain(text: string): string | number | bigint | boolean | null {
  const mayBeNumber = /^[-+.0-9]/.test(text);
  if (!mayBeNumber && text.length > "false".length) return text;
  if (NULL.test(text)) return null;
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  if (NOT_FINITE.test(text)) return NaN;
  if (!mayBeNumber || text.length > LONGEST_NUMBER) return text;
  const digits = text.startsWith(".") ? text.replace(/(?<=\d)_(?=\d)/g, "") : text.replaceAll("_", "");
  return parseInteger(digits) ?? parseDecimal(digits) ?? text;
}

function parseInteger(text: string): number | bigint | undefined {
  const [matched, sign, prefixed, octal] = INTEGER.exec(text) ?? [];
  if (matched === undefined) return undefined;
  const value = BigInt(prefixed ?? `0o0${octal}`) * (sign === "-" ? -1n : 1n);
  const isInteger64 = value >= -(2n ** 63n) && value < 2n ** (sign ? 63n : 64n);
  // Past 64 bits kubectl reads decimal digits as a float, and anything else as text.
  if (!isInteger64 && !(/^[1-9]/.test(prefixed ?? "") && Number.isFinite(Number(value)))) return undefined;
  return Number.isSafeInteger(Number(value)) || String(Number(value)) === String(value) ? Number(value) : value;
}

function parseDecimal(text: string): number | undefined {
  // Adding zero turns -0 into 0, as JSON does.
  return FLOAT.test(text) && Number.isFinite(Number(text)) ? Number(text) + 0 : undefined;
}

/** The key that a number makes. kubectl prints what is not a 64-bit integer as Go prints a float32. */
export function keyOfNumber(number: number | bigint, text: string): string {
  const value = Number(number);
  if (INTEGER.test(text.replaceAll("_", "")) && Math.abs(value) < 2 ** 64) return String(number);
  const single = Math.fround(value);
  let digits = 1;
  while (digits < 9 && Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const [mantissa = "", exponent = ""] = single.toExponential(digits - 1).split("e");
  if (Number(exponent) >= -4 && Number(exponent) < 6) return String(Number(single.toPrecision(digits)));
  return `${mantissa}e${exponent.charAt(0)}${exponent.slice(1).padStart(2, "0")}`;
}
