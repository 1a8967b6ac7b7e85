import { clone, quote } from "@deploywright/model";
import type { Answer, DeleteRequest } from "../context/request.js";
import { refusal, type Store } from "../context/store.js";
import { FINALIZERS, tryDelete } from "../storage/deletion.js";
import { load, type Target } from "../storage/target.js";
import { fromStorage } from "../storage/versions.js";
import { admit } from "./admission.js";

export async function deleteObject(store: Store, { subject, kind }: Target, request: DeleteRequest): Promise<Answer> {
  const { propagation } = request;
  if (propagation !== undefined && !Object.hasOwn(FINALIZERS, propagation)) {
    throw refusal("Invalid", subject, "must be Background, Foreground or Orphan", "propagationPolicy");
  }
  for (;;) {
    const stored = await load(store, subject);
    if (!stored) throw refusal("NotFound", subject, "not found");
    for (const field of ["uid", "resourceVersion"] as const) {
      const wanted = request[field];
      const actual = stored.metadata[field];
      if (wanted === undefined || wanted === actual) continue;
      const problem = `not deleted, as its ${field} is ${actual} and not ${quote(String(wanted))}. Read it again.`;
      throw refusal("Conflict", subject, problem);
    }
    if (store.hooks.validating?.length) {
      const oldObject = fromStorage(store, clone(stored), kind);
      await admit(store, { object: undefined, oldObject, subresource: undefined });
    }
    const deletion = await tryDelete(store, stored, propagation);
    if (!deletion) continue;
    const object = fromStorage(store, deletion.object, kind);
    return deletion.isRemoved ? { object, outcome: "removed" } : { object };
  }
}
