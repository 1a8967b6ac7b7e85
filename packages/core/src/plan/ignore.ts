import {
  childSchema,
  clone,
  essentialFields,
  EVERY,
  fieldIn,
  getOwn,
  isEmpty,
  isObject,
  itemId,
  itemSchema,
  itemStep,
  type JsonObject,
  keyText,
  type Path,
  type Pattern,
  type PatternStep,
  type Schema,
  setOwn,
} from "@deploywright/model";

function selects(step: PatternStep, item: unknown, index: number, schema: Schema): boolean {
  if (typeof step !== "object") return step === EVERY || step === index;
  return isObject(item) && step.match.every(([key, text]) => keyText(itemStep(item, [key], schema).values[0]) === text);
}

function keysFor(step: PatternStep, ...objects: JsonObject[]): string[] {
  return step === EVERY ? [...new Set(objects.flatMap(Object.keys))] : typeof step === "string" ? [step] : [];
}

/** The pattern that matches just this path. */
export function patternOf(path: Path): Pattern {
  return path.map((step) =>
    typeof step === "object" ? { match: step.keys.map((key, i) => [key, keyText(step.values[i])] as const) } : step,
  );
}

/** Whether a value, which may be untrusted, has anything at a pattern. */
export function matchesAny(value: unknown, [step, ...rest]: Pattern, schema: Schema): boolean {
  if (step === undefined) return value !== undefined;
  const item = itemSchema(schema);
  if (Array.isArray(value))
    return value.some((part, i) => selects(step, part, i, item) && matchesAny(part, rest, item));
  return (
    isObject(value) &&
    keysFor(step, value).some((key) => matchesAny(getOwn(value, key), rest, childSchema(schema, key)))
  );
}

/** A copy of `value` without the ignored paths. */
export function withoutIgnored(value: unknown, [step, ...rest]: Pattern, schema: Schema): unknown {
  if (step === undefined) return undefined;
  if (Array.isArray(value)) {
    const item = itemSchema(schema);
    return value
      .map((part, i) => (selects(step, part, i, item) ? withoutIgnored(part, rest, item) : part))
      .filter((part) => part !== undefined);
  }
  if (!isObject(value)) return value;
  const copy = { ...value };
  for (const key of keysFor(step, value))
    assign(copy, key, withoutIgnored(getOwn(value, key), rest, childSchema(schema, key)), schema);
  return copy;
}

/** A copy of `target` with whatever live has, or lacks, at the ignored paths. A new item keeps what it came with. */
export function withLiveAtIgnored(target: unknown, live: unknown, pattern: Pattern, schema: Schema): unknown {
  const [step, ...rest] = pattern;
  if (step === undefined) return clone(live);
  const emptyLike = (other: unknown): unknown => (Array.isArray(other) ? [] : {});
  const ours = target === undefined ? emptyLike(live) : target;
  const theirs = live === undefined ? emptyLike(target) : live;
  if (Array.isArray(ours) && Array.isArray(theirs)) {
    const items = overlayItems(ours, theirs, step, rest, schema);
    return items.length === 0 && target === undefined ? undefined : items;
  }
  // Half of a probe is no probe: one that comes or goes does so whole.
  const comesOrGoes = (target === undefined || live === undefined) && essentialFields(schema).length > 0;
  if (!isObject(ours) || !isObject(theirs) || comesOrGoes) return target;
  const copy = { ...ours };
  for (const key of keysFor(step, ours, theirs)) {
    assign(
      copy,
      key,
      withLiveAtIgnored(getOwn(ours, key), getOwn(theirs, key), rest, childSchema(schema, key)),
      schema,
    );
  }
  return isEmpty(copy) && target === undefined ? undefined : copy;
}

function assign(object: JsonObject, key: string, value: unknown, schema: Schema): void {
  const field = fieldIn(schema, key);
  const isEmptied =
    field?.zeroIsAbsent && field.schema.type !== "struct" && typeof value === "object" && isEmpty(value ?? {});
  if (value === undefined || isEmptied) delete object[key];
  else setOwn(object, key, value);
}

function overlayItems(target: unknown[], live: unknown[], step: PatternStep, rest: Pattern, list: Schema): unknown[] {
  const item = itemSchema(list);
  const matched = typeof step === "object" ? step.match.map(([key]) => key) : undefined;
  const isNamed = (part: unknown): boolean => isObject(part) && typeof part.name === "string";
  const byName = typeof step !== "number" && [...target, ...live].every(isNamed) ? ["name"] : undefined;
  const keys = (list.type === "list" ? list.keys : undefined) ?? matched ?? byName;
  const idsOf = (parts: unknown[]): string[] => {
    const seen = new Map<string, number>();
    return parts.map((part) => {
      const id = keys && isObject(part) ? itemId(part, keys, item) : "";
      seen.set(id, (seen.get(id) ?? 0) + 1);
      return `${seen.get(id)} ${id}`;
    });
  };
  const targetIds = idsOf(target);
  const liveIds = idsOf(live);
  const twins = new Map(liveIds.map((id, i) => [id, live[i]]));

  const runs = new Map<string, unknown[]>();
  targetIds.forEach((id, i) => {
    const isIgnored = selects(step, target[i], i, item) && (rest.length === 0 || twins.has(id));
    const part = isIgnored ? withLiveAtIgnored(target[i], twins.get(id), rest, item) : target[i];
    runs.set(id, part === undefined ? [] : [part]);
  });
  const leading: unknown[] = [];
  let run = leading;
  liveIds.forEach((id, i) => {
    run = runs.get(id) ?? run;
    if (rest.length === 0 && !runs.has(id) && selects(step, live[i], i, item)) run.push(clone(live[i]));
  });
  return [leading, ...runs.values()].flat();
}

/** Whether a pattern names fields that the schema knows, as far as it can tell. */
export function fitsSchema([step, ...rest]: Pattern, schema: Schema): boolean {
  if (step === undefined || schema.type === "any") return true;
  if (schema.type === "list") return typeof step !== "string" && fitsSchema(rest, schema.item);
  if (schema.type === "map") return (step === EVERY || typeof step === "string") && fitsSchema(rest, schema.value);
  if (schema.type !== "struct" || typeof step !== "string") return step === EVERY;
  return schema.open || (schema.fields.has(step) && fitsSchema(rest, childSchema(schema, step)));
}
