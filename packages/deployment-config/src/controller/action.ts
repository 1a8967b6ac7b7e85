import type { ImageReference, KubeObject, Ref } from "@deploywright/model";

/** Something that people should be told, as a v1 Event about the config. */
export type RolloutEvent = { type: "Normal" | "Warning"; reason: string; message: string };

/**
 * One write that a controller wants. Updates and deletes carry the resourceVersion that the decision saw.
 * An `adopt` is an update that may be sent only after a fresh read shows the same config, not being deleted.
 */
export type RolloutAction =
  | { type: "create" | "update" | "updateStatus" | "adopt"; object: KubeObject }
  | { type: "delete"; target: Ref & { uid?: string; resourceVersion?: string } }
  | { type: "tagImage"; to: ImageReference; image: string }
  | { type: "event"; event: RolloutEvent };

/** What one pass of a controller should do. Send the actions in order, and stop at the first that fails. */
export type RolloutPlan = {
  actions: RolloutAction[];
  /** Decide again after this long, even if nothing changes. */
  requeueAfterMs?: number;
};

/** Why the server refused a plan's `create` or `tagImage`. Deciding again with it turns it into a status. */
export type Refusal = { message: string; retryable: boolean };

export const update = (object: KubeObject): RolloutAction => ({ type: "update", object });

export function remove({ apiVersion, kind, metadata }: KubeObject): RolloutAction {
  const { namespace, name, uid, resourceVersion } = metadata;
  return { type: "delete", target: { apiVersion, kind, namespace, name, uid, resourceVersion } };
}

export function notice(type: RolloutEvent["type"], reason: string, message: string): RolloutAction {
  return { type: "event", event: { type, reason, message } };
}
