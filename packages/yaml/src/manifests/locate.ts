import { isObject } from "@deploywright/model";

/** Where a map or list starts in the text, and where each of its keys or items does. */
export type Layout = { readonly offset: number; readonly children: Map<string, number> | undefined };

/** Where a field stands or, if it is absent, the nearest field that would hold it. */
export function offsetOfField(root: unknown, field: string, layouts: ReadonlyMap<unknown, Layout>): number {
  let value = root;
  let offset = layouts.get(root)?.offset ?? 0;
  for (let rest = `.${field}`; isObject(value) || Array.isArray(value);) {
    const children = layouts.get(value)?.children;
    const step = firstSteps(rest).find(({ key }) => children?.has(key));
    if (!step) break;
    offset = children?.get(step.key) as number;
    value = (value as Record<string, unknown>)[step.key];
    rest = step.rest;
  }
  return offset;
}

/**
 * The ways to read a path's first step, longest first. Servers write a key as `.a.b`, `[a.b]` or `.[a.b]` without
 * quoting its dots, and we write `["a.b"]`.
 */
function firstSteps(path: string): { key: string; rest: string }[] {
  const [quoted, json] = /^\.?\[("(?:[^"\\]|\\["\\/bfnrt]|\\u[\da-f]{4})*")\]/i.exec(path) ?? [];
  if (quoted && json && !/\p{Cc}/u.test(json))
    return [{ key: JSON.parse(json) as string, rest: path.slice(quoted.length) }];
  const [opening = ""] = /^(?:\.?\[|\.)/.exec(path) ?? [];
  const inner = path.slice(opening.length);
  const ends = inner.matchAll(opening.endsWith("[") ? /\](?=[.[]|$)/g : /(?=[.[]|$)/g);
  return Array.from(ends, (end) => ({
    key: inner.slice(0, end.index),
    rest: inner.slice(end.index + end[0].length),
  })).reverse();
}
