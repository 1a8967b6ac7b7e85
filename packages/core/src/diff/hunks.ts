import { diffArrays } from "diff";
import type { Line } from "./lines.js";

/** A line that went, came or stayed. */
export type MarkedLine = Line & { readonly mark: "-" | "+" | " " };

const CONTEXT = 3;
/** The search for the shortest diff takes time by the square of its length. Past this, a longer diff will do. */
const MOST_EDITS = 2000;

/** The runs of changed lines, each with a few unchanged ones around it. */
export function hunksBetween(before: readonly Line[], after: readonly Line[]): MarkedLine[][] {
  const marked = markLines(before, after);
  const isShown = new Uint8Array(marked.length);
  marked.forEach(({ mark }, at) => {
    if (mark !== " ") isShown.fill(1, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
  });
  const hunks: MarkedLine[][] = [];
  marked.forEach((line, at) => {
    if (!isShown[at]) return;
    if (!isShown[at - 1]) hunks.push([]);
    hunks.at(-1)!.push(line);
  });
  return hunks;
}

function markLines(before: readonly Line[], after: readonly Line[]): MarkedLine[] {
  const marked: MarkedLine[] = [];
  let old = 0;
  let fresh = 0;
  const catchUp = (oldEnd: number, freshEnd: number): void => {
    while (old < oldEnd) marked.push({ ...before[old++]!, mark: "-" });
    while (fresh < freshEnd) marked.push({ ...after[fresh++]!, mark: "+" });
  };
  for (const [oldAt, freshAt] of commonLines(before, after)) {
    catchUp(oldAt, freshAt);
    marked.push({ ...after[fresh++]!, mark: " " });
    old++;
  }
  catchUp(before.length, after.length);
  return marked;
}

/** The positions of the lines that stay. Lines match only in the same place, or a schema's many `type: string` would. */
function commonLines(before: readonly Line[], after: readonly Line[]): [number, number][] {
  const keysOf = (lines: readonly Line[]): string[] =>
    lines.map(({ place, indent, text }) => `${place.id} ${indent} ${text}`);
  // Most changed lines are on one side only. Leaving them out makes the search short.
  const candidates = (own: string[], other: string[]) => {
    const known = new Set(other);
    return own.flatMap((key, at) => (known.has(key) ? { key, at } : []));
  };
  const oldKeys = keysOf(before);
  const freshKeys = keysOf(after);
  const old = candidates(oldKeys, freshKeys);
  const fresh = candidates(freshKeys, oldKeys);
  const runs = diffArrays(old, fresh, { comparator: (a, b) => a.key === b.key, maxEditLength: MOST_EDITS }) ?? [];

  const pairs: [number, number][] = [];
  let oldAt = 0;
  let freshAt = 0;
  for (const { added, removed, count } of runs) {
    if (!added && !removed)
      for (let at = 0; at < count; at++) pairs.push([old[oldAt + at]!.at, fresh[freshAt + at]!.at]);
    if (!added) oldAt += count;
    if (!removed) freshAt += count;
  }
  return pairs;
}
