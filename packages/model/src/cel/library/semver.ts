import { order } from "../value/compare.js";
import { fail, type Scalar } from "../value/value.js";
import type { Library } from "./library.js";

type Semver = Scalar<string> & {
  readonly release: readonly [bigint, bigint, bigint];
  readonly prerelease: readonly (bigint | string)[];
};

const GRAMMAR = /^((\d+)\.(\d+)\.(\d+)(?:-([0-9A-Za-z.-]+))?)(?:\+([0-9A-Za-z.-]+))?$/;
const DIGITS = /^\d+$/;

function isWellFormed(part: string): boolean {
  if (!DIGITS.test(part)) return part !== "";
  return /^(?:0|[1-9]\d{0,19})$/.test(part) && BigInt(part) < 2n ** 64n;
}

/** Drops a leading `v` and leading zeros, and fills in a missing minor or patch. */
function normalized(text: string): string {
  const [major = "", minor, ...rest] = text.replace(/^v/, "").split(".");
  const parts = minor === undefined ? [major] : rest.length === 0 ? [major, minor] : [major, minor, rest.join(".")];
  if (parts.length < 3 && /[+-]/.test(parts.join(""))) return "";
  return [...parts.map((part) => part.replace(/^0+(?=\d)/, "")), "0", "0"].slice(0, 3).join(".");
}

function parse(text: string, normalize: boolean): Semver | undefined {
  const [, value, major = "", minor = "", patch = "", label, build] =
    GRAMMAR.exec(normalize ? normalized(text) : text) ?? [];
  const prerelease = label?.split(".") ?? [];
  if (!value || ![major, minor, patch, ...prerelease].every(isWellFormed) || build?.split(".").includes("")) {
    return undefined;
  }
  return {
    kind: "Semver",
    value,
    release: [BigInt(major), BigInt(minor), BigInt(patch)],
    prerelease: prerelease.map((part) => (DIGITS.test(part) ? BigInt(part) : part)),
  };
}

function read(text: string, normalize: boolean): Semver {
  return parse(text, normalize) ?? fail(`${JSON.stringify(text)} is not a semantic version`);
}

/** Part by part. A number comes before a word, and a shorter list before a longer. */
function compareParts(a: readonly (bigint | string)[], b: readonly (bigint | string)[]): number {
  for (const [i, x] of a.entries()) {
    const y = b[i];
    if (y !== undefined && x !== y) return typeof x === typeof y ? order(x, y) : typeof x === "bigint" ? -1 : 1;
  }
  return order(a.length, b.length);
}

function compareVersions(a: Semver, b: Semver): number {
  const releasesLast = Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0);
  return compareParts(a.release, b.release) || releasesLast || compareParts(a.prerelease, b.prerelease);
}

export const semver = (): Library => ({
  "isSemver(string): bool": (text: string) => parse(text, false) !== undefined,
  "isSemver(string, bool): bool": (text: string, normalize: boolean) => parse(text, normalize) !== undefined,
  "semver(string): Semver": (text: string) => read(text, false),
  "semver(string, bool): Semver": read,
  "Semver.major(): int": ({ release }: Semver) => BigInt.asIntN(64, release[0]),
  "Semver.minor(): int": ({ release }: Semver) => BigInt.asIntN(64, release[1]),
  "Semver.patch(): int": ({ release }: Semver) => BigInt.asIntN(64, release[2]),
  "Semver.compareTo(Semver): int": (a: Semver, b: Semver) => BigInt(compareVersions(a, b)),
  "Semver.isLessThan(Semver): bool": (a: Semver, b: Semver) => compareVersions(a, b) < 0,
  "Semver.isGreaterThan(Semver): bool": (a: Semver, b: Semver) => compareVersions(a, b) > 0,
});
