import {
  DeploywrightError,
  formatQuantity,
  isLeft,
  isObject,
  parseQuantity,
  type Quantity,
  quantityOf,
  quote,
  roundToMilli,
  type StringMap,
} from "@deploywright/model";

/** Exact amounts by resource name. A name that is absent counts as 0. */
export type Amounts = ReadonlyMap<string, Quantity>;

export const NO_AMOUNTS: Amounts = /* @__PURE__ */ new Map();

/** Where in which object a value stands, for messages. */
export type Place = { subject: string; path: string };

export function refuseAt({ subject, path }: Place, why: string, reason = "BadRequest"): never {
  throw new DeploywrightError(reason, `${subject}: ${path}: ${why}`, { field: path });
}

export const below = ({ subject, path }: Place, step: string): Place => ({ subject, path: path + step });

/** A resource list as the server stores it: in whole thousandths, and with null as 0. */
export function readAmounts(list: unknown, place: Place): Amounts {
  if (list == null) return NO_AMOUNTS;
  if (!isObject(list)) return refuseAt(place, "must be a map of quantities");
  const amounts = new Map<string, Quantity>();
  for (const [name, text] of Object.entries(list)) {
    if (text === undefined) continue;
    const at = below(place, /^[\w-]+$/.test(name) ? `.${name}` : `[${quote(name)}]`);
    const parsed = parseQuantity((text ?? "0") as string);
    if (isLeft(parsed)) return refuseAt(at, parsed.left.message);
    if (parsed.right.nanos < 0n) return refuseAt(at, "must be 0 or more", "Invalid");
    amounts.set(name, roundToMilli(parsed.right));
  }
  return amounts;
}

function combine(a: Amounts, b: Amounts, operation: (x: bigint, y: bigint) => bigint): Amounts {
  const combined = new Map<string, Quantity>();
  for (const name of new Set([...a.keys(), ...b.keys()])) {
    const x = a.get(name);
    const y = b.get(name);
    // As in Kubernetes, the first amount that is not 0 gives the notation.
    const format = x?.nanos ? x.format : (y ?? x)?.format;
    combined.set(name, quantityOf(operation(x?.nanos ?? 0n, y?.nanos ?? 0n), format));
  }
  return combined;
}

export const plus = (a: Amounts, b: Amounts): Amounts => combine(a, b, (x, y) => x + y);
export const minus = (a: Amounts, b: Amounts): Amounts => combine(a, b, (x, y) => x - y);
export const larger = (a: Amounts, b: Amounts): Amounts => combine(a, b, (x, y) => (x > y ? x : y));
export const times = (a: Amounts, count: number): Amounts => combine(a, NO_AMOUNTS, (x) => x * BigInt(count));

/** Each name's amount from the first list that has it. */
export const firstOf = (...lists: Amounts[]): Amounts => new Map(lists.reverse().flatMap((list) => [...list]));

export const only = (a: Amounts, wanted: (name: string) => boolean): Amounts =>
  new Map([...a].filter(([name]) => wanted(name)));

export function formatAmounts(amounts: Amounts): StringMap {
  return Object.fromEntries([...amounts].map(([name, amount]) => [name, formatQuantity(amount)]));
}
