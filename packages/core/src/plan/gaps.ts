// Fields that we declare and that the live object lacks altogether, as when its server does not know them.
import {
  childSchema,
  equalBySchema,
  fieldIn,
  getOwn,
  holdsDefault,
  isEmpty,
  isObject,
  itemSchema,
  type JsonObject,
  type Path,
  type Schema,
} from "@deploywright/model";
import { type Part, stepInto } from "../record/part.js";

export type Gap = {
  readonly path: Path;
  /** Our schema has the field, or we have none. */
  readonly isKnown: boolean;
  /** It is a zero of a type that we do not know, which a server may leave out although it has the field. */
  readonly mayBeOmitted: boolean;
};

export type Gaps = {
  readonly gaps: readonly Gap[];
  /** Nothing else differs, but for fields in live that we do not know. */
  readonly explainAll: boolean;
};

/**
 * The gaps behind one difference.
 *
 * @param stored - The object as the server returned it: one in normal form has our defaults in its gaps.
 */
export function gapsAt(path: Path, wanted: unknown, stored: JsonObject, root: Schema): Gaps {
  if (wanted === undefined) return { gaps: [], explainAll: false };
  const gaps: Gap[] = [];
  let part: Part = { value: stored, schema: root };
  for (const [depth, step] of path.entries()) {
    const next = stepInto(part, step);
    if (next.value === undefined) {
      const gap = gapAt(path.slice(0, depth + 1), wanted, part.schema);
      return gap ? { gaps: [gap], explainAll: true } : { gaps, explainAll: false };
    }
    part = next;
  }
  return { gaps, explainAll: collect(wanted, part.value, part.schema, path, gaps) };
}

/** A server drops fields. A missing item, key or label is a client's work, or a webhook's. */
function gapAt(path: Path, wanted: unknown, parent: Schema): Gap | undefined {
  const name = path.at(-1);
  if (typeof name !== "string" || parent.type === "map") return undefined;
  const isKnown = knows(parent, name);
  if (isKnown && path.at(-2) === "metadata") return undefined;
  const isZero = typeof wanted === "object" ? isEmpty(wanted ?? {}) : !wanted;
  return { path, isKnown, mayBeOmitted: isZero && fieldIn(parent, name) === undefined };
}

const knows = (schema: Schema, key: string): boolean =>
  schema.type !== "struct" || schema.open || schema.fields.has(key);

/** Past this many pairs of items, a list is compared only by position. */
const MOST_PAIRS = 10_000;

/** Where in the live list an item is, given that a webhook may have moved it or put others beside it. */
function twinOf(wanted: readonly unknown[], index: number, live: readonly unknown[]): number | undefined {
  let twin = wanted.length === live.length ? index : undefined;
  if (wanted.length * live.length > MOST_PAIRS) return twin;
  let best = twin === undefined ? 0 : likeness(wanted[index], live[twin]);
  for (const [i, candidate] of live.entries()) {
    const score = likeness(wanted[index], candidate);
    if (score <= best) continue;
    twin = i;
    best = score;
  }
  return twin;
}

/** How many scalar fields two items share, or 0 if they disagree on one. */
function likeness(wanted: unknown, live: unknown): number {
  if (!isObject(wanted) || !isObject(live)) return 0;
  const shared = Object.keys(wanted).filter((key) => typeof wanted[key] !== "object" && Object.hasOwn(live, key));
  return shared.every((key) => wanted[key] === live[key]) ? shared.length : 0;
}

function collect(wanted: unknown, live: unknown, schema: Schema, path: Path, gaps: Gap[]): boolean {
  if (Array.isArray(wanted) && Array.isArray(live)) {
    const explained = wanted.map((item, i) => {
      const at = twinOf(wanted, i, live);
      return at !== undefined && collect(item, live[at], itemSchema(schema), [...path, i], gaps) && at === i;
    });
    return wanted.length === live.length && explained.every(Boolean);
  }
  if (!isObject(wanted) || !isObject(live)) return equalBySchema(wanted, live, schema);

  let explainsAll = Object.keys(live).every(
    (key) => Object.hasOwn(wanted, key) || live[key] === null || !knows(schema, key),
  );
  for (const [key, value] of Object.entries(wanted)) {
    const current = getOwn(live, key);
    if (current !== undefined) {
      if (!collect(value, current, childSchema(schema, key), [...path, key], gaps)) explainsAll = false;
    } else if (value !== null && !holdsDefault(fieldIn(schema, key), wanted)) {
      const gap = gapAt([...path, key], value, schema);
      if (gap) gaps.push(gap);
      else explainsAll = false;
    }
  }
  return explainsAll;
}
