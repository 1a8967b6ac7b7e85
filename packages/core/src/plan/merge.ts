// The table "Who owns a field" in docs/planning.md, as one walk over the declared and the live object.
import {
  childSchema,
  clone,
  equal,
  equalBySchema,
  essentialFields,
  type Field,
  fieldIn,
  formatPath,
  getOwn,
  groupItems,
  holdsDefault,
  isEmpty,
  isObject,
  isWithin,
  isZero,
  itemId,
  itemSchema,
  itemStep,
  type JsonObject,
  type ListSchema,
  type Path,
  printable,
  type Schema,
  setOwn,
  type Step,
  type StructSchema,
  unkeyed,
  withDefaults,
} from "@deploywright/model";
import type { Claims } from "./claims.js";
import { makeCoexist, stillReferenced } from "./coexistence.js";
import { arrange, completeKeys } from "./list-order.js";

export type MergeRules = {
  /** Absent in exclusive mode, where every path is ours. */
  readonly claims: Claims | undefined;
  readonly defaultsKnown: boolean;
  /** A built-in kind that the field table lacks: the server leaves out some of its zeros, and we cannot know which. */
  readonly omitsZeros: boolean;
  readonly listKeys: (path: Path) => readonly string[] | undefined;
  /** Beneath this path, what admission did is undone rather than kept. */
  readonly resend?: readonly string[] | undefined;
};

export type Merged = {
  /** Its structs, maps and keyed lists are its own. What counts as one value may be shared with the input. */
  readonly object: JsonObject;
  /** Declared paths at which live's value was kept. */
  readonly overridden: readonly Path[];
  /** Every path at which what may be admission's work was kept. */
  readonly conceded: readonly Path[];
  readonly warnings: ReadonlySet<string>;
};

export function merge(declared: JsonObject, live: JsonObject, schema: StructSchema, rules: MergeRules): Merged {
  const merger = new Merger(rules);
  const object = merger.declared(declared, live, schema) as JsonObject;
  return { object, overridden: merger.overridden, conceded: merger.conceded, warnings: merger.warnings };
}

const NOTHING: JsonObject = {};
const NO_KEYS: readonly string[] = [];

class Merger {
  readonly overridden: Path[] = [];
  readonly conceded: Path[] = [];
  readonly warnings = new Set<string>();
  private readonly path: Step[] = [];
  /** How many recorded structs around the current path are being removed. */
  private releasing = 0;

  constructor(private readonly rules: MergeRules) {}

  /** Rows 1 to 3: the value for a declared path. */
  declared(declared: unknown, live: unknown, schema: Schema, keys = NO_KEYS): unknown {
    if (live === undefined) return this.concedes(declared, live, schema) ? undefined : withDefaults(declared, schema);
    if (hasFields(declared, schema) && isObject(live)) {
      const merged = this.complete(this.fields(declared, live, schema, keys), declared, live, schema);
      return schema.type === "map" && isEmpty(merged) ? undefined : merged;
    }
    const listKeys = this.keysOf(declared, live, schema);
    if (!listKeys) return this.single(declared, declared, live, schema);
    const items = this.items(declared as JsonObject[], live as JsonObject[], schema, listKeys);
    return schema.type === "any" ? items : unlessEmpty(items);
  }

  private single(declared: unknown, wanted: unknown, live: unknown, schema: Schema, liveSchema = schema): unknown {
    if (equalBySchema(wanted, live, liveSchema) || this.concedes(declared, live, schema, wanted === undefined))
      return live;
    const rival = this.rules.claims?.rivalAt(this.path, live, liveSchema);
    if (rival) this.warn(`is also declared, with another value, by the manager ${printable(rival)}`);
    return wanted;
  }

  /** Row 2. */
  private concedes(declared: unknown, live: unknown, schema: Schema, declaresAbsence = false): boolean {
    const { claims, omitsZeros } = this.rules;
    const mayBeOmitted =
      omitsZeros && live === undefined && (isZero(declared) || (isObject(declared) && isEmpty(declared)));
    if (
      this.resends() ||
      !claims?.rewrittenByCluster(this.path, declared, live, schema, declaresAbsence || mayBeOmitted)
    )
      return false;
    if (mayBeOmitted) return true;
    const path = [...this.path];
    this.conceded.push(path);
    // A custom kind's defaults inside a list are no rewrite.
    if (schema.type !== "any" || !onlyAddsFields(declared, live)) this.overridden.push(path);
    return true;
  }

  private resends(): boolean {
    return this.rules.resend !== undefined && isWithin(this.path, this.rules.resend);
  }

  /** A struct's or map's fields, without those that merely hold their default. */
  private fields(declared: JsonObject, live: JsonObject, schema: Schema, keys: readonly string[]): JsonObject {
    const merged: JsonObject = {};
    for (const key in declared) {
      const value = declared[key];
      const field = fieldIn(schema, key);
      const current = field ? live[key] : getOwn(live, key);
      // The usual case: a scalar that agrees.
      let result = value === current ? current : undefined;
      if (result === undefined) {
        this.path.push(key);
        if (value !== null && !(field?.zeroIsAbsent && isZero(value)))
          result = this.declared(value, current, childSchema(schema, key));
        else if (!holdsDefault(field, live)) result = this.single(value, undefined, current, childSchema(schema, key));
        this.path.pop();
      }
      if (result !== undefined) setOwn(merged, key, result);
    }
    for (const key in live) {
      if (Object.hasOwn(declared, key)) continue;
      this.path.push(key);
      const result = keys.includes(key) ? live[key] : this.undeclaredField(key, live, schema);
      this.path.pop();
      if (result !== undefined) setOwn(merged, key, result);
    }
    return merged;
  }

  private undeclaredField(key: string, live: JsonObject, schema: Schema): unknown {
    const { claims } = this.rules;
    const field = fieldIn(schema, key);
    if (!claims || (schema.type === "struct" && schema.rules.mirrors?.includes(key))) return undefined;
    // A default is worked out again, since it may depend on a field that changes.
    if (field && holdsDefault(field, live))
      return field.varies && claims.chosenByOthers(this.path, schema as StructSchema) ? clone(live[key]) : undefined;
    return this.undeclared(live[key], childSchema(schema, key), NO_KEYS, field);
  }

  /** Rows 4 and 5: what is left at a path that is not declared. */
  private undeclared(live: unknown, schema: Schema, keys: readonly string[], field?: Field): unknown {
    const { claims, defaultsKnown } = this.rules;
    if (!claims) return undefined;
    const ownershipSuffices = (defaultsKnown && schema.type !== "any") || this.releasing > 0;
    if (!claims.mayHoldOurs(this.path, ownershipSuffices)) return clone(live);
    if (hasFields(live, schema)) return this.release(live, schema, keys, claims);
    const listKeys = this.keysOf([], live, schema);
    if (listKeys) return unlessEmpty(this.items([], live as JsonObject[], schema, listKeys));

    // Our last write left this field to its default, so another value in our name is admission's.
    const wasLeftToDefault = field?.fill && claims.recordIsCurrent && !claims.isRecorded(this.path);
    if (wasLeftToDefault && this.releasing === 0 && !this.resends()) {
      this.conceded.push([...this.path]);
      return live;
    }
    return claims.mayRemove(this.path, live, schema) ? undefined : live;
  }

  /** Takes our part out of an undeclared struct. What others put there stays, if it can stand alone. */
  private release(live: JsonObject, schema: Schema, keys: readonly string[], claims: Claims): unknown {
    const isRecorded = claims.isRecorded(this.path);
    this.releasing += Number(isRecorded);
    const rest = this.fields(NOTHING, live, schema, keys);
    this.releasing -= Number(isRecorded);

    const essential = essentialFields(schema);
    const isChosen = (key: string): boolean => !keys.includes(key) && !holdsDefault(fieldIn(schema, key), live);
    const isLost = (key: string): boolean => key in live && !(key in rest) && isChosen(key);
    // What the cluster itself added to a list item, such as a node port, goes with the item.
    const keepsIt = (key: string): boolean =>
      isChosen(key) && (keys.length === 0 || essential.includes(key) || claims.writtenByOthers([...this.path, key]));
    if (essential.some(isLost) || !Object.keys(rest).some(keepsIt)) {
      return claims.declaredByOthers(this.path) ? clone(live) : undefined;
    }
    if (isRecorded && keys.length > 0 && !claims.declaredByOthers(this.path))
      this.warn("is no longer declared, but stays because someone else has changed it");
    return this.complete(rest, NOTHING, live, schema);
  }

  /** Makes a merged struct one that the server accepts, and gives it its defaults. */
  private complete(merged: JsonObject, declared: JsonObject, live: JsonObject, schema: Schema): JsonObject {
    if (schema.type !== "struct") return merged;
    for (const key in schema.rules.referenced) {
      const needed = new Set(stillReferenced(merged, declared, live, schema, key));
      if (needed.size === 0) continue;
      const list = childSchema(schema, key) as ListSchema;
      this.path.push(key);
      merged[key] = this.items(asItems(declared[key]), asItems(live[key]), list, list.keys ?? NO_KEYS, needed);
      this.path.pop();
    }
    makeCoexist(merged, declared, live, schema);
    return merged;
  }

  private keysOf(declared: unknown, live: unknown, schema: Schema): readonly string[] | undefined {
    if (schema.type === "list") return schema.keys;
    const holdsObjects = (list: unknown): boolean => Array.isArray(list) && list.every(isObject);
    return schema.type === "any" && holdsObjects(declared) && holdsObjects(live)
      ? this.rules.listKeys(this.path)
      : undefined;
  }

  private items(
    stated: JsonObject[],
    live: JsonObject[],
    list: Schema,
    keys: readonly string[],
    needed?: ReadonlySet<string>,
  ): JsonObject[] {
    const item = itemSchema(list);
    const declared = list.type === "any" ? completeKeys(stated, live, keys) : stated;
    const [wanted, present] = [groupItems(declared, keys, item), groupItems(live, keys, item)];
    const merged = new Map<string, JsonObject[]>();
    for (const [id, group] of wanted) {
      this.path.push(itemStep(group[0] as JsonObject, keys, item, id));
      merged.set(id, asItems(this.declaredItems(group, present.get(id), list, keys)));
      this.path.pop();
    }
    for (const [id, group] of present) {
      if (wanted.has(id)) continue;
      this.path.push(itemStep(group[0] as JsonObject, keys, item, id));
      const isNeeded = needed?.has(id);
      if (isNeeded) this.warn("is no longer declared, but stays because something that we do not manage refers to it");
      const [value, schema] = group.length === 1 ? [group[0], item] : [group, unkeyed(list)];
      const rest = isNeeded ? value : this.undeclared(value, schema, keys);
      merged.set(id, asItems(rest === value ? clone(value) : rest));
      this.path.pop();
    }
    if (present.size === live.length && wanted.size === declared.length && merged.size === wanted.size) {
      // Every item is ours and has a key of its own, so the declared order is the order.
      const items: JsonObject[] = [];
      for (const group of merged.values()) items.push(...group);
      return items;
    }
    const idsOf = (values: JsonObject[]): string[] => values.map((value) => itemId(value, keys, item));
    return arrange(idsOf(declared), idsOf(live), merged);
  }

  /** The item with one key, or the items that share it. */
  private declaredItems(
    declared: JsonObject[],
    live: JsonObject[] | undefined,
    list: Schema,
    keys: readonly string[],
  ): unknown {
    const item = itemSchema(list);
    if (declared.length === 1 && (live?.length ?? 1) === 1) return this.declared(declared[0], live?.[0], item, keys);
    const asOne = unkeyed(list);
    const whole = withDefaults(declared, asOne);
    return clone(
      declared.length === 1
        ? this.single(declared[0], whole, live, item, asOne)
        : this.single(whole, whole, live, asOne),
    );
  }

  private warn(text: string): void {
    this.warnings.add(`${formatPath(this.path)} ${text}`);
  }
}

const asItems = (value: unknown): JsonObject[] =>
  (Array.isArray(value) ? value : value === undefined ? [] : [value]) as JsonObject[];
const unlessEmpty = (items: JsonObject[]): JsonObject[] | undefined => (items.length > 0 ? items : undefined);

/** Whether a value is merged field by field. */
function hasFields(value: unknown, schema: Schema): value is JsonObject {
  return isObject(value) && !(schema.type === "struct" && schema.atomic);
}

function onlyAddsFields(declared: unknown, live: unknown): boolean {
  if (Array.isArray(declared))
    return (
      Array.isArray(live) &&
      declared.length === live.length &&
      declared.every((item, i) => onlyAddsFields(item, live[i]))
    );
  if (!isObject(declared)) return equal(declared, live ?? null);
  return isObject(live) && Object.keys(declared).every((key) => onlyAddsFields(declared[key], getOwn(live, key)));
}
