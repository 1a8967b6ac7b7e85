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

function collect(wanted: unknown, live: unknown, schema: Schema, path: Path, gaps: Gap[]): boolean {
  if (Array.isArray(wanted) && Array.isArray(live) && wanted.length === live.length)
    return wanted.map((item, i) => collect(item, live[i], itemSchema(schema), [...path, i], gaps)).every(Boolean);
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
