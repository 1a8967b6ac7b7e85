// The string formats that the server checks. It ignores any other: as of 1.34, k8s-short-name and k8s-long-name too.
import { parseAddress, parsePrefix } from "../cel/text/address.js";
import { parseDate, parseSchemaDuration } from "../cel/text/time.js";
import { parseRequestUri } from "../cel/text/url.js";
import { utf8Length } from "../schema/base64.js";

type Format = (text: string) => boolean;

const like =
  (pattern: RegExp): Format =>
  (text) =>
    pattern.test(text);

const uuid = (version = "[0-9a-f]", variant = "[0-9a-f]"): Format =>
  like(new RegExp(`^[0-9a-f]{8}-?[0-9a-f]{4}-?${version}[0-9a-f]{3}-?${variant}[0-9a-f]{3}-?[0-9a-f]{12}$`, "i"));

let formats: ReadonlyMap<string, Format> | undefined;

/** The check of a format, if the server has one. It reads `date-time` and `datetime` alike. */
export function formatCheck(name: string | undefined): Format | undefined {
  if (!name) return undefined;
  formats ??= new Map(
    Object.entries({
      bsonobjectid: like(/^[0-9a-f]{24}$/i),
      byte: (text) => text.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(text),
      cidr: (text) => parsePrefix(withoutLeadingZeros(text)) !== undefined,
      creditcard: isCreditCard,
      date: (text) => parseDate(text) !== undefined,
      datetime: isDateTime,
      duration: (text) => parseSchemaDuration(text) !== undefined && !/(?<![.\d])[1-9]\d{19}/.test(text),
      email: isEmail,
      hexcolor: like(/^#?(?:[0-9a-f]{3}){1,2}$/i),
      hostname: isHostname,
      ipv4: (text) => text.includes(".") && parseAddress(withoutLeadingZeros(text)) !== undefined,
      ipv6: (text) => text.includes(":") && parseAddress(text) !== undefined,
      isbn: (text) => isIsbn10(text) || isIsbn13(text),
      isbn10: isIsbn10,
      isbn13: isIsbn13,
      mac: isMac,
      password: () => true,
      rgbcolor: isRgbColor,
      ssn: like(/^\d{3}[- ]\d{2}[- ]\d{4}$/),
      uri: (text) => typeof parseRequestUri(text) !== "string",
      uuid: uuid(),
      uuid3: uuid("3"),
      uuid4: uuid("4", "[89ab]"),
      uuid5: uuid("5", "[89ab]"),
    } satisfies Record<string, Format>),
  );
  return formats.get(name.replaceAll("-", ""));
}

/** These formats are older than Go's refusal of `010.0.0.1`. */
function withoutLeadingZeros(text: string): string {
  return text.replace(/(?<=^|[.:/])0+(?=[0-9a-f])/gi, "");
}

const TIME = /^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)$/;

function isDateTime(text: string): boolean {
  const [date = "", time = ""] = text.toLowerCase().split("t", 2);
  return parseDate(date) !== undefined && TIME.test(time);
}

const LONE_LABEL = /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u;
const LABEL = /^(?!-)[-\d\p{S}\p{L}]+(?<!-)$/u;
const TOP_LEVEL_DOMAIN = /^\p{L}{2,}$/u;

function isHostname(text: string): boolean {
  if (utf8Length(text) > 255) return false;
  const labels = text.split(".");
  if (labels.some((label) => utf8Length(label) > 63)) return false;
  const last = labels.pop() as string;
  return labels.length === 0
    ? LONE_LABEL.test(last)
    : TOP_LEVEL_DOMAIN.test(last) && labels.every((label) => LABEL.test(label));
}

const LONGEST_EMAIL = 2000;
const ATOM = String.raw`[^\0- \x7f()<>[\]:;@\\,."]+`;
const DOT_ATOM = String.raw`${ATOM}(?:\.${ATOM})*`;
const QUOTED = String.raw`"(?:[^\0-\x08\n-\x1f\x7f"\\]|\\.)+"`;
const ADDRESS = /* @__PURE__ */ new RegExp(String.raw`^(?:${DOT_ATOM}|${QUOTED})@ *(?:${DOT_ATOM}|\[[\d.:a-fA-F]+\])$`);
const DISPLAY_NAME = /^(?:[^<>[\]:;@\\,"]|"(?:[^"\\]|\\.)*")*$/;

/** One mailbox of RFC 5322: an address, alone or as `Name <address>`, perhaps with a comment after it or a group around it. */
function isEmail(text: string): boolean {
  if (text.length > LONGEST_EMAIL) return false;
  const mailbox = text
    .trim()
    .replace(/^[^":@<]+: *(.*);$/, "$1")
    .replace(/ *\([^()]*\)$/, "");
  const start = mailbox.lastIndexOf("<");
  if (start === -1 || !mailbox.endsWith(">")) return ADDRESS.test(mailbox);
  return DISPLAY_NAME.test(mailbox.slice(0, start)) && ADDRESS.test(mailbox.slice(start + 1, -1).trimStart());
}

function isMac(text: string): boolean {
  const octets = text.replace(/[-:.]/g, "").length / 2;
  const isGrouped = /^(?:[0-9a-f]{2}([-:])(?:[0-9a-f]{2}\1)+[0-9a-f]{2}|(?:[0-9a-f]{4}\.)+[0-9a-f]{4})$/i;
  return [6, 8, 20].includes(octets) && isGrouped.test(text);
}

function isRgbColor(text: string): boolean {
  const parts = /^rgb\((.*)\)$/s.exec(text)?.[1]?.split(",", 4) ?? [];
  return parts.length === 3 && parts.every((part) => /^(?:0|[1-9]\d{0,2})$/.test(part.trim()) && Number(part) < 256);
}

function checksum(digits: string, weigh: (digit: number, index: number) => number): number {
  return digits.split("").reduce((sum, digit, index) => sum + weigh(digit === "X" ? 10 : Number(digit), index), 0);
}

function isIsbn10(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{9}[\dX]$/.test(digits) && checksum(digits, (digit, i) => digit * (i + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{13}$/.test(digits) && checksum(digits, (digit, i) => digit * (i % 2 ? 3 : 1)) % 10 === 0;
}

const CARD =
  /^(?:4\d{12}(?:\d{3})?|5[1-5]\d{14}|6(?:011|5\d\d)\d{12}|3[47]\d{13}|3(?:0[0-5]|[68]\d)\d{11}|(?:2131|1800|35\d{3})\d{11})$/;

function isCreditCard(text: string): boolean {
  const digits = text.replace(/\D/g, "");
  const luhn = (digit: number, i: number): number =>
    (digits.length - i) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return CARD.test(digits) && checksum(digits, luhn) % 10 === 0;
}
