// What a kind's columns.ts is written with.
import { getIn } from "../object/json.js";
import type { KubeObject } from "../object/object.js";

/** One column of a Table, as `kubectl get` shows it. A priority above 0 is for `-o wide`. */
export type Column<T = KubeObject> = {
  readonly name: string;
  readonly type: string;
  readonly format?: string | undefined;
  readonly description?: string | undefined;
  readonly priority?: number | undefined;
  readonly cell: (object: T, now: number) => unknown;
};

export const NONE = "<none>";

const UNITS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };
/** Below each number of seconds, the units that a duration is shown in. */
const SCALES: readonly (readonly [number, keyof typeof UNITS, (keyof typeof UNITS)?])[] = [
  [2 * UNITS.m, "s"],
  [10 * UNITS.m, "m", "s"],
  [3 * UNITS.h, "m"],
  [8 * UNITS.h, "h", "m"],
  [2 * UNITS.d, "h"],
  [8 * UNITS.d, "d", "h"],
  [2 * UNITS.y, "d"],
  [8 * UNITS.y, "y", "d"],
  [Infinity, "y"],
];

/** The time since a timestamp, such as `3m20s`. */
export function ageOf(time: unknown, now: number): string {
  if (typeof time !== "string") return "<unknown>";
  const elapsed = Math.trunc((now - Date.parse(time)) / 1000);
  if (!(elapsed >= -1)) return "<invalid>";
  const seconds = Math.max(0, elapsed);
  const [, major, minor] = SCALES.find(([limit]) => seconds < limit)!;
  const rest = minor ? Math.floor((seconds % UNITS[major]) / UNITS[minor]) : 0;
  return `${Math.floor(seconds / UNITS[major])}${major}${rest ? `${rest}${minor}` : ""}`;
}

/** The value at a dotted path. */
export const at = <T = string>(object: unknown, path: string): T | undefined =>
  getIn(object, path.split(".")) as T | undefined;

export const listAt = <T = string>(object: unknown, path: string): T[] => at<T[]>(object, path) ?? [];

export const countAt = (object: unknown, path: string): number => at<number>(object, path) ?? 0;

export const text = (name: string, cell: (object: KubeObject, now: number) => string): Column => ({
  name,
  type: "string",
  cell,
});

/** A field as text, or `absent`. */
export const field = (name: string, path: string, absent = ""): Column =>
  text(name, (object) => String(at(object, path) ?? "") || absent);

export const count = (name: string, path: string): Column => ({
  name,
  type: "integer",
  cell: (object) => countAt(object, path),
});

/** How many entries some maps or lists have together. */
export const size = (name: string, ...paths: string[]): Column => ({
  name,
  type: "integer",
  cell: (object) => paths.flatMap((path) => Object.keys(at<object>(object, path) ?? {})).length,
});

export const ratio = (name: string, part: string, whole: string): Column =>
  text(name, (object) => `${countAt(object, part)}/${countAt(object, whole)}`);

/** A map of labels, as `a=b,c=d`. */
export const labels = (name: string, path: string): Column =>
  text(name, (object) => {
    const entries = Object.entries(at<Record<string, string>>(object, path) ?? {});
    return (
      entries
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map((entry) => entry.join("="))
        .join(",") || NONE
    );
  });

export const wide = (...columns: Column[]): Column[] => columns.map((column) => ({ ...column, priority: 1 }));

export const NAME: Column = { name: "Name", type: "string", format: "name", cell: ({ metadata }) => metadata.name };

export const AGE: Column = {
  name: "Age",
  type: "string",
  cell: ({ metadata }, now) => ageOf(metadata.creationTimestamp, now),
};
