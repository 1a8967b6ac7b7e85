import type { KubeObject, ObjectMeta } from "../object/object.js";

/** Each field with the text that it has when absent, or with how to read it. */
export type SelectableFields = Readonly<Record<string, string | ((object: KubeObject) => string)>>;

/** Where a store notes what is taken: one member of a pool, or without a name the whole pool. Both are stored formats. */
export type Slot = { readonly pool: string; readonly name?: string };

/** A new value for a slot. Without one, the slot is freed. */
export type SlotWrite = Slot & { readonly value?: unknown };

/**
 * A decision that needs to know what is taken. It yields each slot that it wants to read, is resumed with that slot's
 * value, and returns what to write. A store commits the writes with the object, if those slots have not changed.
 */
export type Allocation = Generator<Slot & { readonly holds: (value: unknown) => boolean }, SlotWrite[], unknown>;

/** What the server does with one kind beyond defaults and validation. Hooks edit their first argument in place. */
export interface ServerRules<T = KubeObject> {
  readonly createsOnUpdate?: boolean;
  readonly needsResourceVersion?: boolean;
  /** What a delete does when it names no propagation. Default Background. */
  readonly propagation?: "Orphan";
  /** A delete always marks it as terminating first, which watchers see. */
  readonly isGraceful?: boolean;
  /** Over HTTP, a delete answers with the object's last state, and not with a Status. */
  readonly returnsDeleted?: boolean;
  /** Once it is gone, so is every object in the namespace of its name. */
  readonly holdsNamespace?: boolean;
  /** A finalizer that one of the cluster's controllers lifts, which the store does at once. */
  readonly protection?: string;
  /** The metadata that a status write cannot change. */
  readonly statusIgnores?: readonly (keyof ObjectMeta)[];
  /** A top-level field that the server writes as null when it is absent. */
  readonly nullable?: string;
  /** Besides metadata.name and metadata.namespace. */
  readonly selectableFields?: SelectableFields;
  /** Runs before managedFields are worked out, so the writer is credited with what it adds. `input` is as it was sent. */
  decode?(object: T, input: unknown): void;
  /** Drops what the default feature gates turn off. It runs before `prepareCreate` and `prepareUpdate`. */
  dropDisabledFields?(object: T): void;
  /** `statesLabels`: whether the caller gave the object labels of its own. */
  prepareCreate?(object: T, request: { readonly statesLabels: boolean }): void;
  prepareUpdate?(next: T, current: T): void;
  prepareStatus?(next: T, current: T): void;
  /** Whether an update raises the generation though the spec is the same. */
  startsGeneration?(next: T, current: T): boolean;
  /** Picks what no two objects may share, and frees what `current` had. `random` gives an integer below its bound. */
  allocate?(next: T | undefined, current: T | undefined, random: (bound: number) => number): Allocation;
}
