import { printable } from "../error/printable.js";
import { groupOf } from "../object/object.js";
import type { KindName, UnknownKind } from "./kind.js";

type Candidate = KindName & { readonly plural: string; readonly servedAsCustom?: boolean | undefined };

/** Gone since Kubernetes 1.22, and still in many manifests. */
const RETIRED_GROUP = "extensions";
const MOST_TYPOS = 2;

/** Why a kind that a catalog lacks cannot exist, if the catalog knows its whole group or has its CRD. */
export function whyUnknown(
  name: KindName,
  builtIn: readonly Candidate[],
  servedByCrd: readonly Candidate[] | undefined,
): UnknownKind | undefined {
  const group = groupOf(name.apiVersion);
  if (!servedByCrd && !builtInGroups(builtIn).has(group)) return undefined;
  const found = servedByCrd ? servedByCrd.at(-1) : nearestTo(name, builtIn);
  const nearest = found && { apiVersion: found.apiVersion, kind: found.kind };
  const advice = nearest ? `. Did you mean ${nearest.kind} in ${nearest.apiVersion}?` : ".";
  return { nearest, message: printable(`${name.apiVersion} has no kind ${name.kind}`.slice(0, 400) + advice) };
}

const groupsByList = /* @__PURE__ */ new WeakMap<readonly Candidate[], ReadonlySet<string>>();

function builtInGroups(builtIn: readonly Candidate[]): ReadonlySet<string> {
  let groups = groupsByList.get(builtIn);
  if (!groups) {
    const native = builtIn.filter(({ servedAsCustom }) => !servedAsCustom);
    groups = new Set([RETIRED_GROUP, ...native.map(({ apiVersion }) => groupOf(apiVersion))]);
    groupsByList.set(builtIn, groups);
  }
  return groups;
}

/** The closest spelling wins; then the same apiVersion, the same group, and the later version. */
function nearestTo({ apiVersion, kind }: KindName, candidates: readonly Candidate[]): Candidate | undefined {
  const wanted = kind.toLowerCase();
  let nearest: Candidate | undefined;
  let least = Infinity;
  for (const candidate of candidates) {
    const typos = wanted === candidate.plural ? 0 : editDistance(wanted, candidate.kind.toLowerCase());
    if (typos > Math.min(MOST_TYPOS, wanted.length / 4)) continue;
    const isSameGroup = groupOf(candidate.apiVersion) === groupOf(apiVersion);
    const distance = typos * 3 + (candidate.apiVersion === apiVersion ? 0 : isSameGroup ? 1 : 2);
    if (distance > least) continue;
    nearest = candidate;
    least = distance;
  }
  return nearest;
}

function editDistance(a: string, b: string): number {
  if (Math.abs(a.length - b.length) > MOST_TYPOS) return Infinity;
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++)
      row.push(Math.min(row[j]! + 1, above[j + 1]! + 1, above[j]! + Number(a[i] !== b[j])));
    above = row;
  }
  return above[b.length]!;
}
