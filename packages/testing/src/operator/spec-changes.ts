import {
  type Catalog,
  clone,
  crdsIn,
  DeploywrightError,
  equal,
  getIn,
  getOwn,
  isObject,
  kindIn,
  type KubeObject,
  setOwn,
} from "@deploywright/model";
import type { DryRunner } from "@deploywright/operations";
import type { Position } from "./declared.js";
import type { Verdict } from "./rejection.js";
import { alternativesTo, type FieldSchema, type Guess, guessesIn, schemaAt } from "./values.js";

const DEEPEST = 6;
/** Enough for each field of a small block to take each of the sample texts. */
const MOST_REJECTIONS = 25;

/** A new value for one field of a spec. Without a value, the field goes. */
export type SpecChange = {
  readonly position: Position;
  readonly value: unknown;
  /** The changes that make room for it, such as turning on the block that it is in. */
  readonly after: readonly SpecChange[];
  /** The values in it that no schema vouches for. */
  readonly guesses: readonly Guess[];
};

export const valueAt = (value: unknown, position: Position): unknown =>
  position.reduce((parent, step) => getOwn(Object(parent), String(step)), value);

/** A copy of `root` with another value at a position. */
export function withValue<T>(root: T, position: Position, value: unknown): T {
  const copy = clone(root);
  const parent = Object(valueAt(copy, position.slice(0, -1)));
  const key = String(position.at(-1));
  if (value === undefined) delete parent[key];
  else setOwn(parent, key, clone(value));
  return copy;
}

/** The schema of an object's spec, if a CRD alone defines its kind. A built-in kind's controller may keep history. */
function specSchemaOf({ apiVersion, kind }: KubeObject, catalog: Catalog): FieldSchema | undefined {
  const known = kindIn(catalog, apiVersion, kind);
  const crd = crdsIn(catalog).find((each) => getIn(each, ["metadata", "name"]) === known.crd?.name);
  const versions = getIn(crd, ["spec", "versions"]);
  if (known.origin !== "crd" || !Array.isArray(versions)) return undefined;
  const version: unknown = versions.find(({ name }) => apiVersion.endsWith(`/${name}`));
  return getIn(version, ["schema", "openAPIV3Schema", "properties", "spec"]) as FieldSchema | undefined;
}

/** An object as the server would store it after an update, or undefined if it would refuse that. */
export async function ifAccepted(client: DryRunner, object: KubeObject): Promise<KubeObject | undefined> {
  try {
    return (await client.dryRun("update", object)).object;
  } catch (error) {
    if (error instanceof DeploywrightError) return undefined;
    throw error;
  }
}

/** Changes to each field of a stored object's spec, of those that the server takes, and that `examine` does not reject. */
export async function specChangesOf(
  client: DryRunner,
  owner: KubeObject,
  catalog: Catalog,
  examine: (change: SpecChange) => Promise<Verdict> = async () => "taken",
): Promise<SpecChange[]> {
  const changes: SpecChange[] = [];
  const seen: unknown[] = [owner.spec];

  async function walk(base: KubeObject, position: Position, schema: FieldSchema, after: readonly SpecChange[]) {
    const value = valueAt(base, position);
    const field = position.filter((step) => typeof step === "string").at(-1)!;
    const groups = [...alternativesTo(value, schema)];
    if (value !== undefined && position.length > 1 && typeof position.at(-1) === "string") groups.push([undefined]);

    /** The first that the operator takes, or else the first at which it fails as if by a bug. */
    async function choose(group: readonly unknown[]) {
      let suspect: { change: SpecChange; stored: KubeObject } | undefined;
      let rejections = 0;
      for (const candidate of group) {
        const stored = await ifAccepted(client, withValue(base, position, candidate));
        if (!stored || equal(stored.spec, base.spec)) continue;
        if (seen.some((spec) => equal(spec, stored.spec))) return undefined;
        const guesses = guessesIn(field, candidate, value, schema);
        const change = { position, value: valueAt(stored, position), after, guesses };
        const verdict = await examine(change);
        if (verdict === "taken") return { change, stored };
        if (verdict === "suspect") suspect ??= { change, stored };
        if (++rejections === MOST_REJECTIONS) break;
      }
      return suspect;
    }

    for (const group of groups) {
      const chosen = await choose(group);
      if (!chosen) continue;
      seen.push(chosen.stored.spec);
      changes.push(chosen.change);
      const wasEmpty = value === undefined || equal(value, []);
      if (wasEmpty) await walkInto(chosen.stored, position, schema, [...after, chosen.change]);
    }
    await walkInto(base, position, schema, after);
  }

  async function walkInto(base: KubeObject, position: Position, schema: FieldSchema, after: readonly SpecChange[]) {
    const value = valueAt(base, position);
    if (position.length >= DEEPEST) return;
    if (Array.isArray(value) && value.length > 0) await walk(base, [...position, 0], schemaAt(schema, "0"), after);
    if (!isObject(value)) return;
    const keys = schema.properties
      ? Object.keys(schema.properties)
      : Object.keys(value).slice(0, schema.additionalProperties ? 1 : 0);
    for (const key of keys) await walk(base, [...position, key], schemaAt(schema, key), after);
  }

  const schema = specSchemaOf(owner, catalog);
  if (schema) await walk(owner, ["spec"], schema, []);
  return changes;
}
