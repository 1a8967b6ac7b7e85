// Each function says why the server would refuse an address, or returns undefined. Like it, they allow leading zeros.
import type { Check } from "./check.js";

const LONGEST_ADDRESS = 64;

/** An address's family, if it is one. */
export function ipFamilyOf(text: string): "IPv4" | "IPv6" | undefined {
  if (text.length > LONGEST_ADDRESS) return undefined;
  if (/^\d+(?:\.\d+){3}$/.test(text)) return text.split(".").every((part) => Number(part) < 256) ? "IPv4" : undefined;
  const tail = text.slice(text.lastIndexOf(":") + 1);
  const endsInIPv4 = tail !== text && ipFamilyOf(tail) === "IPv4";
  const halves = (endsInIPv4 ? `${text.slice(0, -tail.length)}0:0` : text).split("::");
  const groups = halves.flatMap((half) => (half === "" ? [] : half.split(":")));
  const isWhole = halves.length === 1 ? groups.length === 8 : halves.length === 2 && groups.length < 8;
  return isWhole && groups.every((group) => /^0*[\da-f]{1,4}$/i.test(group)) ? "IPv6" : undefined;
}

export function ipProblem(text: string): string | undefined {
  return ipFamilyOf(text) ? undefined : "must be an IP address, such as 10.9.8.7 or 2001:db8::ffff";
}

export function cidrProblem(text: string): string | undefined {
  const [address = "", bits = "", more] = text.split("/");
  const family = ipFamilyOf(address);
  return family && more === undefined && /^\d+$/.test(bits) && Number(bits) <= (family === "IPv4" ? 32 : 128)
    ? undefined
    : "must be an address range, such as 10.9.8.0/24 or 2001:db8::/64";
}

/** Checks a list of up to two ranges, one of each family. */
export function validateDualStack(field: string, ranges: readonly string[] = [], check: Check): void {
  if (!check.passes(() => check.each(field, ranges, (range, at) => at.fail(cidrProblem(range))))) return;
  if (new Set(ranges.map((range) => range.includes(":"))).size < ranges.length)
    check.at(field).fail("may hold only one range of each IP family");
}
