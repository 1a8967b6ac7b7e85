import { DeploywrightError } from "../error/error.js";
import { getIn } from "../object/json.js";
import { groupOf, type ObjectInput } from "../object/object.js";
import type { Resource } from "../schema/schema.js";
import type { Kind, KindName } from "./kind.js";
import { undeclaredKind } from "./undeclared.js";
import { whyUnknown } from "./unknown-kind.js";

/**
 * What is known of Kubernetes: the built-in kinds, and the CRDs that it was made of. It is opaque and never changes.
 * Make one with `createCatalog` or `loadCatalog`, and pass it as the option `catalog`.
 */
export interface Catalog {
  /** Tells a catalog from other values. It has no member to call. */
  readonly [Symbol.toStringTag]: "Catalog";
}

/** A kind at one version. `load` compiles it on the first call, and then returns the same value. */
export type KindEntry = KindName & {
  readonly plural: string;
  readonly legacyApiVersion?: string | undefined;
  /** It is built in, but plain Kubernetes serves it through a CRD. */
  readonly servedAsCustom?: boolean | undefined;
  /** What a server's discovery says of a built-in kind, which is known without compiling it. */
  readonly resource?: Resource | undefined;
  readonly load: () => Kind;
};

/** A CRD that has been checked, with an entry for each version that it serves. */
export type Definition = {
  readonly name: string;
  readonly group: string;
  readonly kind: string;
  readonly source: ObjectInput;
  readonly entries: readonly KindEntry[];
};

/** Entries by kind: finding one builds no key. */
type Index = ReadonlyMap<string, readonly KindEntry[]>;

type Contents = Catalog & {
  readonly builtIn: readonly KindEntry[];
  readonly definitions: readonly Definition[];
  /** The built-in kinds on which no CRD bears. */
  readonly fixed: Index;
  /** Every kind. A store makes a catalog after each write of a CRD, so this waits until a custom kind is asked for. */
  readonly index: () => Index;
};

/** A function that does its work on the first call only. */
export function once<T>(work: () => T): () => T {
  let result: T | undefined;
  return () => (result ??= work());
}

export function catalogOf(builtIn: readonly KindEntry[]): Catalog {
  const fixed = indexOf(builtIn.filter(({ servedAsCustom }) => !servedAsCustom));
  const index = once(() => indexOf(builtIn));
  const contents: Contents = { [Symbol.toStringTag]: "Catalog", builtIn, definitions: [], fixed, index };
  return contents;
}

function indexOf(entries: readonly KindEntry[]): Index {
  const index = new Map<string, KindEntry[]>();
  for (const entry of entries) {
    const versions = index.get(entry.kind) ?? [];
    index.set(entry.kind, versions);
    const at = versions.findIndex(({ apiVersion }) => apiVersion === entry.apiVersion);
    const known = versions[at];
    // As on a server, a CRD cannot take the place of a built-in kind.
    if (!known) versions.push(entry);
    else if (known.servedAsCustom)
      versions[at] = { ...known, load: once(() => ({ ...known.load(), served: entry.load() })) };
  }
  return index;
}

/** A catalog with more CRDs. Each replaces one of its own that has the same name or kind. */
export function withDefinitions(catalog: Catalog, added: readonly Definition[]): Catalog {
  const { builtIn, fixed, definitions: own } = catalog as Contents;
  const definitions = own.length === 0 ? added : [...unreplaced(own, added), ...added];
  const index = once(() => indexOf([...builtIn, ...definitions.flatMap(({ entries }) => entries)]));
  const contents: Contents = { [Symbol.toStringTag]: "Catalog", builtIn, definitions, fixed, index };
  return contents;
}

function unreplaced(definitions: readonly Definition[], added: readonly Definition[]): Definition[] {
  const names = new Set(added.map(({ name }) => name));
  const kinds = new Set(added.map(({ group, kind }) => `${group} ${kind}`));
  return definitions.filter(({ name, group, kind }) => !names.has(name) && !kinds.has(`${group} ${kind}`));
}

/** Refuses an option that is no catalog. */
export function assertCatalog(value: unknown): asserts value is Catalog {
  // Not `instanceof`: a program may load both the CommonJS and the ES build.
  if ((value as Partial<Catalog> | null)?.[Symbol.toStringTag] === "Catalog") return;
  const advice = getIn(value, ["_tag"])
    ? "Pass the result of createCatalog through unwrap"
    : "Make one with createCatalog";
  throw new DeploywrightError("Invalid", `The option catalog is not a Catalog. ${advice}.`, { field: "catalog" });
}

/** What a catalog knows of a kind. One that it lacks gets the general rules, as a typical custom resource. */
export function kindIn(catalog: Catalog, apiVersion: string, kind: string): Kind {
  const { fixed, index, builtIn, definitions } = catalog as Contents;
  const entry = entryIn(fixed, apiVersion, kind) ?? entryIn(index(), apiVersion, kind);
  if (entry) return entry.load();
  const group = groupOf(apiVersion);
  const definition = definitions.find((candidate) => candidate.kind === kind && candidate.group === group);
  return undeclaredKind({ apiVersion, kind }, whyUnknown({ apiVersion, kind }, builtIn, definition?.entries));
}

function entryIn(index: Index, apiVersion: string, kind: string): KindEntry | undefined {
  for (const entry of index.get(kind) ?? [])
    if (entry.apiVersion === apiVersion || entry.legacyApiVersion === apiVersion) return entry;
  return undefined;
}

/** A kind as kube-apiserver treats it, which for some is not how their own server does. */
export function servedKindIn(catalog: Catalog, apiVersion: string, kind: string): Kind {
  const known = kindIn(catalog, apiVersion, kind);
  return known.served ?? known;
}

/** Every kind of a catalog, at each of its versions, without compiling any. */
export function kindsIn(catalog: Catalog): readonly KindEntry[] {
  return [...(catalog as Contents).index().values()].flat();
}

/** The CRDs that a catalog was made of, as they were given. */
export function crdsIn(catalog: Catalog): ObjectInput[] {
  return (catalog as Contents).definitions.map(({ source }) => source);
}
