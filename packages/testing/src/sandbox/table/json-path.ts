// Kubernetes' JSONPath, for a CRD's columns. Libraries follow RFC 9535, which has no `\.` and no `-` or `/` in a name.
import { getOwn, isObject } from "@deploywright/model";

type Segment = (value: unknown) => unknown[];

const STEP =
  /\.(?=\.)|\.((?:\\.|[^.[\\])*)|\[\?\(((?:"[^"]*"|'[^']*'|[^)"'])*)\)\]|\[(?:'([^']*)'|"([^"]*)"|([^\]]*))\]/gy;
const COMPARISON = /^([^!<>=]+)([!<>=]+)(.+)$/;

const membersOf = (value: unknown): unknown[] =>
  Array.isArray(value) ? value : isObject(value) ? Object.values(value) : [];

const withDescendants = (value: unknown): unknown[] => [value, ...membersOf(value).flatMap(withDescendants)];

/** Every value that a path finds. A path that cannot be read finds none. */
export function compileJsonPath(path: string): Segment {
  const matches = [...path.matchAll(STEP)];
  if (matches.map(([text]) => text).join("") !== path) return () => [];
  const steps = matches.map(([, name, filter, single, double, range]): Segment => {
    if (filter !== undefined) return filterStep(filter);
    if (range !== undefined) return rangeStep(range);
    const key = name ?? single ?? double;
    if (key === undefined) return withDescendants;
    return key === "*" ? membersOf : key === "" ? (value) => [value] : fieldStep(key.replaceAll("\\", ""));
  });
  return (value) => steps.reduce((values, step) => values.flatMap(step), [value]);
}

function fieldStep(key: string): Segment {
  return (value) => (isObject(value) && Object.hasOwn(value, key) ? [getOwn(value, key)] : []);
}

/** `*`, `0`, `-1`, `1:3`, or several of them with commas between. */
function rangeStep(ranges: string): Segment {
  return (value) =>
    ranges.split(",").flatMap((range) => {
      if (!Array.isArray(value)) return [];
      if (range === "*") return value as unknown[];
      const [start, end] = range.split(":").map((bound) => (bound.trim() === "" ? undefined : Number(bound)));
      if (Number.isNaN(start) || Number.isNaN(end)) return [];
      return value.slice(start, range.includes(":") ? end : (start ?? 0) + 1 || undefined) as unknown[];
    });
}

function filterStep(filter: string): Segment {
  const [, left = filter, operator, right = ""] = COMPARISON.exec(filter) ?? [];
  const readLeft = operand(left.trim());
  const readRight = operand(right.trim());
  const holds = (item: unknown): boolean => {
    const a = readLeft(item) as number | undefined;
    const b = readRight(item) as number;
    if (a === undefined || !operator) return a !== undefined;
    if (typeof a !== typeof b) return false;
    return { "==": a === b, "!=": a !== b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b }[operator] ?? false;
  };
  return (value) => (Array.isArray(value) ? value.filter(holds) : []);
}

function operand(text: string): (item: unknown) => unknown {
  if (text.startsWith("@")) {
    const find = compileJsonPath(text.slice(1));
    return (item) => find(item)[0];
  }
  if (/^["']/.test(text)) return () => text.slice(1, -1);
  return () => (text === "true" || text === "false" ? text === "true" : Number(text));
}
