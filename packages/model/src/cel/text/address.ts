// IP addresses as Go's net/netip reads them. Node's own readers are out of reach here, and laxer.

export type Address = { readonly bits: 32 | 128; readonly value: bigint };
export type Prefix = { readonly address: Address; readonly length: number };

const DECIMAL = /^(?:0|[1-9]\d{0,2})$/;
const GROUP = /^[0-9a-fA-F]{1,4}$/;
const LONGEST_ADDRESS = 45;

/** An address with no zone, and no leading zeros in a decimal part. */
export function parseAddress(text: string): Address | undefined {
  if (text.length > LONGEST_ADDRESS) return undefined;
  const bits = text.includes(":") ? 128 : 32;
  const value = bits === 128 ? parseV6(text) : parseV4(text);
  return value === undefined ? undefined : { bits, value };
}

/** An address and a length, such as `10.0.0.1/8`. Bits past the length may be set. */
export function parsePrefix(text: string): Prefix | undefined {
  const slash = text.lastIndexOf("/");
  const address = slash === -1 ? undefined : parseAddress(text.slice(0, slash));
  const length = text.slice(slash + 1);
  return address && DECIMAL.test(length) && Number(length) <= address.bits
    ? { address, length: Number(length) }
    : undefined;
}

function parseV4(text: string): bigint | undefined {
  const parts = text.split(".");
  if (parts.length !== 4 || !parts.every((part) => DECIMAL.test(part) && Number(part) < 256)) return undefined;
  return BigInt(parts.reduce((value, part) => value * 256 + Number(part), 0));
}

function parseV6(text: string): bigint | undefined {
  const tailAt = text.lastIndexOf(":") + 1;
  if (text.includes(".")) {
    const tail = parseV4(text.slice(tailAt));
    if (tail === undefined) return undefined;
    text = `${text.slice(0, tailAt)}${(tail >> 16n).toString(16)}:${(tail & 0xffffn).toString(16)}`;
  }
  const [before = [], after, extra] = text.split("::").map((half) => (half === "" ? [] : half.split(":")));
  const missing = 8 - before.length - (after?.length ?? 0);
  if (extra || (after ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...before, ...Array<string>(missing).fill("0"), ...(after ?? [])];
  if (!groups.every((group) => GROUP.test(group))) return undefined;
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

/** The canonical text of RFC 5952. */
export function formatAddress({ bits, value }: Address): string {
  if (bits === 32) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 0xffn).join(".");
  const full = Array.from({ length: 8 }, (_, i) => ((value >> BigInt(112 - 16 * i)) & 0xffffn).toString(16)).join(":");
  for (let zeros = 8; zeros >= 2; zeros--) {
    const run = `:${"0:".repeat(zeros)}`;
    const at = `:${full}:`.indexOf(run);
    if (at !== -1) return `${full.slice(0, Math.max(0, at - 1))}::${full.slice(at + run.length - 1)}`;
  }
  return full;
}

/** The prefix's address with the bits past its length cleared. */
export function networkOf({ address, length }: Prefix): Address {
  const hostBits = BigInt(address.bits - length);
  return { bits: address.bits, value: (address.value >> hostBits) << hostBits };
}

export function containsAddress(prefix: Prefix, address: Address): boolean {
  if (prefix.address.bits !== address.bits) return false;
  return networkOf({ address, length: prefix.length }).value === networkOf(prefix).value;
}
