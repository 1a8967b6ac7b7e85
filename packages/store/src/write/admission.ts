import { clone, decodeAsServer, equal, type KubeObject, refOf } from "@deploywright/model";
import { callHost } from "@deploywright/operations";
import { refusal, type Store } from "../store.js";
import { addNulls } from "./nulls.js";

/** What an {@link AdmissionHook} is told besides the object. */
export type AdmissionRequest = {
  readonly operation: "CREATE" | "UPDATE";
  /** The stored object, on an update. */
  readonly oldObject?: KubeObject;
};

/**
 * A mutating admission webhook. It edits the object that it is given, or returns another, or throws to refuse the
 * write. It runs after defaults and managedFields and before validation, so no manager is credited with its edits.
 * It does not see status writes, and it runs again if the write loses a race.
 */
export type AdmissionHook = (
  object: KubeObject,
  request: AdmissionRequest,
) => KubeObject | void | Promise<KubeObject | void>;

export async function admit(store: Store, object: KubeObject, current: KubeObject | undefined): Promise<KubeObject> {
  const ref = refOf(object);
  for (const hook of store.admission) {
    const request: AdmissionRequest = current
      ? { operation: "UPDATE", oldObject: clone(current) }
      : { operation: "CREATE" };
    const given = clone(object);
    const answer = await callHost(current ? "update" : "create", ref, async () => hook(given, request));
    object = decodeAsServer(answer ?? given);
    addNulls(object);
    if (!equal({ ...refOf(object), ...(!current && { name: ref.name }) }, ref)) {
      throw refusal("BadRequest", ref, "an admission hook turned it into another object");
    }
  }
  return object;
}
