import { type Catalog, describeRef, hashText, type KubeObject, type Ref, refOf } from "@deploywright/model";
import type { TestClusterClient } from "../calls/test-client.js";
import type { Ignored } from "../convergence/end-state.js";
import type { OperatorRun } from "./operator-run.js";
import { madeByUser, type Snapshot } from "./snapshot.js";
import type { Move, Story } from "./story.js";

/** A run at rest, from which stories go on. */
export type Setting = {
  /** What it started with, and the moves since. */
  readonly objects: readonly KubeObject[];
  readonly moves: readonly Move[];
  readonly snapshot: Snapshot;
  readonly reconciled: readonly Ref[];
  /** Reads its cluster. */
  readonly client: TestClusterClient;
  readonly catalog: Catalog;
  readonly ignored: readonly Ignored[];
  readonly seed: number;
  readonly kindsRead: ReadonlySet<string>;
  /** Whether a reconcile has asked to be called again. */
  readonly polls: boolean;
  /** The run that starts with other objects, and has no moves. */
  startWith(objects: readonly KubeObject[]): Promise<OperatorRun>;
};

const keyOf = (object: KubeObject): string => describeRef(refOf(object));

/** At most `count` items, in their order. */
export function sample<T>(items: readonly T[], count: number, seed: number): T[] {
  const rank = (index: number): number => hashText(`item ${index}`, seed);
  const chosen = new Set([...items.keys()].sort((a, b) => rank(a) - rank(b)).slice(0, count));
  return items.filter((_, index) => chosen.has(index));
}

export function storyOf({ objects, moves }: Setting, faults: Story["faults"], ...more: Move[]): Story {
  const name = more.map((move) => move.name).join(", then ");
  return {
    name: faults === "hurried" ? `${name} while it is down` : name,
    objects,
    moves: [...moves, ...more],
    faults,
  };
}

/** The user's objects that a controller has reconciled, at the version that it reads. */
export function ownersIn({ snapshot, reconciled }: Setting): KubeObject[] {
  return madeByUser(snapshot).flatMap((object) => {
    const ref = reconciled.find((each) => describeRef(each) === keyOf(object));
    return ref && !object.metadata.deletionTimestamp ? { ...object, apiVersion: ref.apiVersion } : [];
  });
}

/** An object as it was given, which may be without its namespace. */
export const isGivenAs = (given: KubeObject, { kind, metadata }: KubeObject): boolean =>
  given.kind === kind &&
  given.metadata.name === metadata.name &&
  (given.metadata.namespace || metadata.namespace) === metadata.namespace;
