import { clone, decodeAsKind, equal, getIn, type KubeObject, refOf } from "@deploywright/model";
import { callHost } from "@deploywright/operations";
import type { AdmissionRequest, ValidatingRequest } from "../context/hooks.js";
import { refusal, type Store } from "../context/store.js";
import { addNulls } from "./nulls.js";
import type { Write } from "./write.js";

/** Runs the mutating hooks. */
export async function mutate({ store, kind, current }: Write, object: KubeObject): Promise<KubeObject> {
  const ref = refOf(object);
  for (const hook of store.hooks.admission ?? []) {
    const request: AdmissionRequest = {
      ...(current ? { operation: "UPDATE", oldObject: clone(current) } : { operation: "CREATE" }),
      ...(store.dryRun && { dryRun: true }),
    };
    const given = clone(object);
    const answer =
      (await callHost(current ? "update" : "create", ref, async () => hook(given, request), object)) ?? given;
    object = decodeAsKind(answer, kind);
    addNulls(object, kind);
    const stated = { apiVersion: getIn(answer, ["apiVersion"]), kind: getIn(answer, ["kind"]) };
    if (!equal({ ...refOf(object), ...stated, ...(!current && { name: ref.name }) }, ref)) {
      throw refusal("BadRequest", ref, "an admission hook turned it into another object");
    }
  }
  return object;
}

/** Runs the validating hooks. */
export async function admit(
  { hooks, dryRun, user, warn }: Store,
  { object, oldObject, subresource }: Pick<ValidatingRequest, "object" | "oldObject" | "subresource">,
): Promise<void> {
  const verb = object ? (oldObject ? "update" : "create") : "delete";
  const operation = verb.toUpperCase() as ValidatingRequest["operation"];
  for (const hook of hooks.validating ?? []) {
    const request = { operation, object: clone(object), oldObject: clone(oldObject), subresource, dryRun, user, warn };
    await callHost(verb, refOf((object ?? oldObject)!), async () => hook(request), object ?? oldObject);
  }
}
