// What unquoted text means to kubectl. It is YAML 1.1 without times and base 60, and with 0o17, 08 and 1e3 as numbers,
// so none of the yaml package's schemas fits.
const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(?:(0x[0-9a-f]+|0o[0-7]+|0b[01]+|[1-9][0-9]*)|0([0-7]*))$/i;
const FLOAT = /^[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:e[-+]?[0-9]+)?$/i;
// Longer text is out of any number's range, or is padded with zeros past all reason.
const LONGEST_NUMBER = 400;

/** The value of an unquoted scalar. An integer that a number cannot hold exactly is a bigint. */
export function resolvePlain(text: string): string | number | bigint | boolean | null {
  if (NULL.test(text)) return null;
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  if (NOT_FINITE.test(text)) return NaN;
  if (!/^[-+.0-9]/.test(text) || text.length > LONGEST_NUMBER) return text;
  const digits = text.startsWith(".") ? text.replace(/(?<=\d)_(?=\d)/g, "") : text.replaceAll("_", "");
  return parseInteger(digits) ?? parseDecimal(digits) ?? text;
}

function parseInteger(text: string): number | bigint | undefined {
  const [matched, sign, prefixed, octal] = INTEGER.exec(text) ?? [];
  if (matched === undefined) return undefined;
  const value = BigInt(prefixed ?? `0o0${octal}`) * (sign === "-" ? -1n : 1n);
  if (value < -(2n ** 63n) || value >= 2n ** (sign ? 63n : 64n)) return undefined;
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function parseDecimal(text: string): number | undefined {
  // Adding zero turns -0 into 0, as JSON does.
  return FLOAT.test(text) && Number.isFinite(Number(text)) ? Number(text) + 0 : undefined;
}

/** The key that a number makes. kubectl prints a fraction as Go prints a float32. */
export function keyOfNumber(value: number, text: string): string {
  if (INTEGER.test(text.replaceAll("_", "")) && Number.isSafeInteger(value)) return String(value);
  const single = Math.fround(value);
  let digits = 1;
  while (digits < 9 && Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const [mantissa = "", exponent = ""] = single.toExponential(digits - 1).split("e");
  if (Number(exponent) >= -4 && Number(exponent) < 6) return String(Number(single.toPrecision(digits)));
  return `${mantissa}e${exponent.charAt(0)}${exponent.slice(1).padStart(2, "0")}`;
}
