// Durations and times as Go and the server's schema formats read them, in nanoseconds.

/** A moment, and the offset from UTC in minutes that it was written with. */
export type Moment = { readonly nanos: bigint; readonly offset: number };

export const MILLISECOND = 1_000_000n;
export const SECOND = 1_000_000_000n;
export const MINUTE = 60_000_000_000n;
export const HOUR = 3_600_000_000_000n;

const LONGEST_DURATION = 1000;
const GO_UNITS = new Map([
  ["ns", 1n],
  ["us", 1000n],
  ["µs", 1000n],
  ["μs", 1000n],
  ["ms", MILLISECOND],
  ["s", SECOND],
  ["m", MINUTE],
  ["h", HOUR],
]);

/** A duration such as `1h30m` or `-1.5s`. */
export function parseDuration(text: string): bigint | undefined {
  const terms = text.replace(/^[+-]/, "");
  if (terms === "0") return 0n;
  if (terms === "" || terms.length > LONGEST_DURATION) return undefined;
  let nanos = 0n;
  for (const [term, whole = "", fraction = "", name = ""] of terms.matchAll(/(\d*)(?:\.(\d*))?([^\d.]*)/g)) {
    if (term === "") break;
    const unit = GO_UNITS.get(name);
    if (unit === undefined || whole + fraction === "") return undefined;
    nanos += (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length);
  }
  if (text.startsWith("-")) nanos = -nanos;
  return BigInt.asIntN(64, nanos) === nanos ? nanos : undefined;
}

const WORD_UNITS: readonly (readonly [RegExp, bigint])[] = [
  [/^(?:ns$|nano)/, 1n],
  [/^(?:[uµ]s$|micro)/, 1000n],
  [/^(?:ms$|milli)/, MILLISECOND],
  [/^(?:s$|sec)/, SECOND],
  [/^(?:m$|min)/, MINUTE],
  [/^(?:hr?$|hour)/, HOUR],
  [/^(?:d$|day)/, 86_400_000_000_000n],
  [/^(?:wk?$|week)/, 604_800_000_000_000n],
];

/** A string of `format: duration`, which may also be in words: `2 days`. */
export function parseSchemaDuration(text: string): bigint | undefined {
  let nanos = parseDuration(text);
  if (nanos !== undefined || text.length > LONGEST_DURATION) return nanos;
  for (const [, count = "", word = ""] of text.matchAll(/(\d+)\s*([A-Za-zµ]+)/g)) {
    const unit = WORD_UNITS.find(([name]) => name.test(word.toLowerCase()))?.[1];
    if (unit !== undefined) nanos = BigInt.asIntN(64, (nanos ?? 0n) + BigInt(count) * unit);
  }
  return nanos;
}

const DATE_TIME =
  /^(\d{4}-\d\d-\d\d)T(\d\d?):([0-5]\d):([0-5]\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))$/;

/** A time in RFC 3339. */
export function parseDateTime(text: string): Moment | undefined {
  const [, date = "", hours, minutes, seconds, fraction = "", sign, offsetHours, offsetMinutes] =
    DATE_TIME.exec(text) ?? [];
  const day = parseDate(date);
  if (!day || Number(hours) > 23) return undefined;
  const offset = sign ? Number(`${sign}1`) * (Number(offsetHours) * 60 + Number(offsetMinutes)) : 0;
  const elapsed = (Number(hours) * 60 + Number(minutes) - offset) * 60 + Number(seconds);
  return { nanos: day.nanos + BigInt(elapsed) * SECOND + BigInt(fraction.slice(0, 9).padEnd(9, "0")), offset };
}

/** Midnight in UTC of a day such as `2024-02-29`. */
export function parseDate(text: string): Moment | undefined {
  const date = new Date(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00:00Z` : NaN);
  if (date.getUTCDate() !== Number(text.slice(8))) return undefined;
  return { nanos: BigInt(date.getTime()) * MILLISECOND, offset: 0 };
}

/** What a clock at that offset shows, as the UTC fields of a Date. */
export function wallClock({ nanos, offset }: Moment): Date {
  return new Date(Number((nanos - remainder(nanos, MILLISECOND)) / MILLISECOND) + offset * 60_000);
}

export function formatDateTime(moment: Moment): string {
  const fraction = `.${String(remainder(moment.nanos, SECOND)).padStart(9, "0")}`.replace(/\.?0*$/, "");
  const offset = new Date(Math.abs(moment.offset) * 60_000).toISOString().slice(11, 16);
  const zone = moment.offset === 0 ? "Z" : `${moment.offset < 0 ? "-" : "+"}${offset}`;
  return `${wallClock(moment).toISOString().slice(0, 19)}${fraction}${zone}`;
}

/** Never negative, as times before 1970 need. */
export function remainder(nanos: bigint, unit: bigint): bigint {
  return ((nanos % unit) + unit) % unit;
}
