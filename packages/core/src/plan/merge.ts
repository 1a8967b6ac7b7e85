// One walk over the declared and the live object: what is declared is set, what was ours goes, and the rest stays.
import {
  childSchema,
  clone,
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
import { type Difference, onlyAddsFields } from "./diff.js";
import { arrange, completeKeys } from "./list-order.js";
import { takeOverAdvice, toolOf } from "./take-over.js";
import { authorAt, verdictAt } from "./verdict.js";

export type MergeRules = {
  /** Absent in exclusive mode, where every path is ours. */
  readonly claims: Claims | undefined;
  /** A built-in kind that the field table lacks: the server leaves out some of its zeros, and we cannot know which. */
  readonly omitsZeros: boolean;
  readonly listKeys: (path: Path) => readonly string[] | undefined;
  /** Beneath this path, what admission did is undone rather than kept. */
  readonly resend?: readonly string[] | undefined;
  /** The paths of stubs that have turned out not to stand. */
  readonly dropWhole?: readonly string[] | undefined;
};

export type Merged = {
  /** Its structs, maps and keyed lists are its own. What counts as one value may be shared with the input. */
  readonly object: JsonObject;
  /** Declared paths at which live's value was kept. */
  readonly overridden: readonly Path[];
  /** Wherever what may be admission's work was kept. */
  readonly conceded: readonly Difference[];
  /** Blocks that we no longer declare, of which another's part stays. */
  readonly stubs: readonly Path[];
  readonly warnings: ReadonlySet<string>;
};

export function merge(declared: JsonObject, live: JsonObject, schema: StructSchema, rules: MergeRules): Merged {
  const merger = new Merger(rules);
  const object = merger.declared(declared, live, schema) as JsonObject;
  const { overridden, conceded, stubs, warnings } = merger;
  return { object, overridden, conceded, stubs, warnings };
}

const NOTHING: JsonObject = {};
const NO_KEYS: readonly string[] = [];

class Merger {
  readonly overridden: Path[] = [];
  readonly conceded: Difference[] = [];
  readonly stubs: Path[] = [];
  readonly warnings = new Set<string>();
  private readonly path: Step[] = [];
  /** How many recorded structs around the current path are being removed. */
  private releasing = 0;

  constructor(private readonly rules: MergeRules) {}

  /** The value for a declared path. */
  declared(declared: unknown, live: unknown, schema: Schema, keys = NO_KEYS): unknown {
    if (live === undefined) {
      const wanted = withDefaults(declared, schema);
      // Whether a null is stored is for the caller to judge.
      return declared !== null && this.concedes(declared, wanted, live, schema) ? undefined : wanted;
    }
    if (hasFields(declared, schema) && isObject(live))
      return this.complete(this.fields(declared, live, schema, keys), declared, live, schema);
    const listKeys = this.keysOf(declared, live, schema);
    if (!listKeys)
      return this.single(
        declared,
        schema.type === "list" && schema.keys ? withDefaults(declared, schema) : declared,
        live,
        schema,
      );
    return this.items(declared as JsonObject[], live as JsonObject[], schema, listKeys);
  }

  private single(declared: unknown, wanted: unknown, live: unknown, schema: Schema, liveSchema = schema): unknown {
    if (equalBySchema(wanted, live, liveSchema) || this.concedes(declared, wanted, live, schema)) return live;
    const rival = this.rules.claims?.rivalAt(this.path, live, liveSchema);
    if (rival) this.warn(`is also declared, with another value, by the manager ${printable(rival)}`);
    return wanted;
  }

  /** Whether live keeps its value at a declared path, since admission made it of ours. */
  private concedes(declared: unknown, wanted: unknown, live: unknown, schema: Schema): boolean {
    const { claims, omitsZeros } = this.rules;
    if (!claims || this.resends()) return false;
    const mayBeOmitted =
      omitsZeros && live === undefined && (isZero(declared) || (isObject(declared) && isEmpty(declared)));
    const mayBeAbsent = mayBeOmitted || wanted === undefined || (wanted === null && !claims.evidence.defaultsKnown);
    if (verdictAt(claims, this.path, { is: "declared", declared, live, schema, mayBeAbsent }) !== "admission")
      return false;
    if (mayBeOmitted) return true;
    const path = [...this.path];
    this.conceded.push({ path, before: live, after: wanted });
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
      const current = getOwn(live, key);
      // The usual case: a scalar that agrees.
      let result = value === current ? current : undefined;
      if (result === undefined) {
        this.path.push(key);
        if (!(field?.zeroIsAbsent && isZero(value))) result = this.declared(value, current, childSchema(schema, key));
        else if (!holdsDefault(field, live)) result = this.single(value, undefined, current, field.schema);
        this.path.pop();
      }
      if (result !== undefined && !isStoredAsAbsent(result, field)) setOwn(merged, key, result);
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
    if (!field || !holdsDefault(field, live))
      return this.undeclared(live[key], childSchema(schema, key), NO_KEYS, field);
    // A default is worked out again, since it may depend on a field that changes.
    const isChosen =
      field.varies && verdictAt(claims, this.path, { is: "default", parent: schema as StructSchema }) === "theirs";
    return isChosen ? clone(live[key]) : undefined;
  }

  /** What is left at a path that is not declared. */
  private undeclared(live: unknown, schema: Schema, keys: readonly string[], field?: Field): unknown {
    const { claims } = this.rules;
    if (!claims) return undefined;
    const listKeys = this.keysOf([], live, schema);
    const is = listKeys || hasFields(live, schema) ? "block" : "value";
    const verdict = verdictAt(claims, this.path, { is, live, schema, field, withinOurs: this.releasing > 0 });
    if (verdict === "admission" && !this.resends()) {
      this.conceded.push({ path: [...this.path], before: live, after: undefined });
      return live;
    }
    if (verdict === "theirs") this.warnIfApplied(claims);
    if (verdict === "theirs" || verdict === "unclaimed") return clone(live);
    if (is === "value") return undefined;
    if (!listKeys) return this.release(live as JsonObject, schema, keys, claims);
    const items = this.items([], live as JsonObject[], schema, listKeys);
    return items.length > 0 ? items : undefined;
  }

  /** Takes our part out of an undeclared struct. What others put there stays, if it can stand alone. */
  private release(live: JsonObject, schema: Schema, keys: readonly string[], claims: Claims): unknown {
    if (this.rules.dropWhole?.includes(formatPath(this.path))) return undefined;
    const isRecorded = claims.record.entryAt(this.path) !== undefined;
    this.warnIfApplied(claims);
    this.releasing += Number(isRecorded);
    const rest = this.fields(NOTHING, live, schema, keys);
    this.releasing -= Number(isRecorded);

    const essential = essentialFields(schema);
    const isChosen = (key: string): boolean => !keys.includes(key) && !holdsDefault(fieldIn(schema, key), live);
    const isLost = (key: string): boolean => Object.hasOwn(live, key) && !Object.hasOwn(rest, key) && isChosen(key);
    // What the cluster itself added goes with a list item, as a node port does, and with a block whose defaults we lack.
    const goesWithBlock = keys.length > 0 || (schema.type === "any" && claims.evidence.writers.length > 0);
    const keepsIt = (key: string): boolean =>
      isChosen(key) &&
      (!goesWithBlock || essential.includes(key) || authorAt(claims, [...this.path, key]) === "theirs");
    if (essential.some(isLost) || !Object.keys(rest).some(keepsIt))
      return claims.declaredByOthers(this.path) ? clone(live) : undefined;
    if (!claims.declaredByOthers(this.path)) {
      if (isRecorded && keys.length > 0)
        this.warn("is no longer declared, but stays because someone else has changed it");
      if (Object.keys(live).some(isLost)) this.stubs.push([...this.path]);
    }
    return this.complete(rest, NOTHING, live, schema);
  }

  /** Once for a whole block, when we drop what someone also applies. */
  private warnIfApplied(claims: Claims): void {
    const applier = this.releasing === 0 ? claims.applierOf(this.path) : undefined;
    if (!applier || !claims.record.entryAt(this.path)) return;
    const tool = toolOf(applier);
    const advice = tool ? `. To remove it, ${takeOverAdvice(tool)}` : "";
    this.warn(`is no longer declared, but what the manager ${printable(applier.manager)} applied there stays${advice}`);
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
    if ((schema.type !== "list" && schema.type !== "any") || !holdsObjects(declared) || !holdsObjects(live))
      return undefined;
    return schema.type === "list" ? schema.keys : this.rules.listKeys(this.path);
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
    const wanted = groupItems(declared, keys, item);
    const present = groupItems(live, keys, item);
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
      const value = group.length === 1 ? group[0] : group;
      const rest = isNeeded ? value : this.undeclared(value, group.length === 1 ? item : unkeyed(list), keys);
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
const holdsObjects = (list: unknown): boolean => Array.isArray(list) && list.every(isObject);

/** Whether the server stores a merged map or list as no value. */
function isStoredAsAbsent(value: unknown, field: Field | undefined): boolean {
  return (
    typeof value === "object" && field?.zeroIsAbsent === true && field.schema.type !== "struct" && isEmpty(value ?? {})
  );
}

/** Whether a value is merged field by field. */
function hasFields(value: unknown, schema: Schema): value is JsonObject {
  return isObject(value) && !(schema.type === "struct" && schema.atomic);
}
