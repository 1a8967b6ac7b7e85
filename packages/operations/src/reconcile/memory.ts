// The one thing that `reconcile` keeps between calls. It belongs to the process, and not to a client, since clients
// are wrapped and made anew, and since a restart is what offers a dropped field to an upgraded server. Losing an entry
// costs one request.
import type { Review } from "@deploywright/core";
import { getIn, type KubeObject, type StringMap } from "@deploywright/model";
import type { Subject } from "./subject.js";

export type Memory = {
  /** The planner's annotations that the object cannot hold: in exclusive mode, or as the cluster refuses or strips them. */
  readonly annotations?: StringMap | undefined;
  /** A second write that failed, and may succeed later. */
  readonly unstored?: Review["acceptance"];
  /** A digest of the dropped fields that this process has sent. */
  readonly offered?: string | undefined;
};

const MOST_OBJECTS = 100_000;
const NOTHING: Memory = {};
const memories = new Map<string, Memory>();

function keyOf({ ref, options }: Subject, object: KubeObject | undefined): string {
  const uid = getIn(object, ["metadata", "uid"]);
  return JSON.stringify([ref.apiVersion, ref.kind, ref.namespace, ref.name, uid, options.fieldManager, options.mode]);
}

export function recall(subject: Subject, object = subject.live): Memory {
  return (memories.size > 0 && object ? memories.get(keyOf(subject, object)) : undefined) ?? NOTHING;
}

export function remember(subject: Subject, object: KubeObject | undefined, memory: Memory): void {
  const isEmpty = Object.values(memory).every((value) => value === undefined);
  if (isEmpty && memories.size === 0) return;
  const key = keyOf(subject, object);
  memories.delete(key);
  if (isEmpty) return;
  memories.set(key, memory);
  if (memories.size > MOST_OBJECTS) memories.delete(memories.keys().next().value as string);
}
