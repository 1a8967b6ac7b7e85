import {
  assertValid,
  clone,
  DeploywrightError,
  describeRef,
  formatTime,
  type KubeObject,
  refOf,
  servedKindOf,
} from "@deploywright/model";
import { objectKey } from "../backend/keys.js";
import { generateName, newUid } from "../identity.js";
import { dropGatedFields } from "../kinds/feature-gates.js";
import { emptyStatusOf, serverRulesOf } from "../kinds/server-rules.js";
import { trackFields } from "../managed-fields/managed-fields.js";
import { refusal, type Store } from "../store.js";
import { assertHasHome } from "../target.js";
import { admit } from "./admission.js";
import { withoutNulls } from "./nulls.js";
import type { WriteRequest } from "./request.js";
import { save } from "./save.js";

export async function createObject(store: Store, request: WriteRequest): Promise<KubeObject> {
  assertHasHome(refOf(request.object));
  for (;;) {
    const object = await prepare(store, request);
    const ref = refOf(object);
    const allocation = await serverRulesOf(ref).allocate?.(object, undefined, store);
    assertValid(withoutNulls(object));
    if (object.metadata.resourceVersion) {
      const message = `${describeRef(ref)}: metadata.resourceVersion must not be set on a create. Remove it, or update.`;
      throw new DeploywrightError("InternalError", message, { retryable: false });
    }
    const created = await save(store, undefined, object, allocation);
    if (created) return created;
    if (request.object.metadata.name && (await store.backend.get(objectKey(ref), store.signal))) {
      throw refusal("AlreadyExists", ref, "already exists");
    }
  }
}

async function prepare(store: Store, request: WriteRequest): Promise<KubeObject> {
  const kind = servedKindOf(request.object.apiVersion, request.object.kind);
  const time = formatTime(store.clock.now());
  const sent = clone(request.object);
  if (kind.hasStatus) delete sent.status;
  for (const field of [
    "uid",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
  ] as const) {
    delete sent.metadata[field];
  }
  sent.metadata.managedFields = trackFields(undefined, sent, kind.schema, { manager: request.manager, time });

  const object = await admit(store, sent, undefined);
  const { metadata } = object;
  if (!metadata.name && metadata.generateName) metadata.name = generateName(metadata.generateName, store.random);
  if (!metadata.name) throw refusal("Invalid", object, "or generateName is required", "metadata.name");
  metadata.uid = newUid(store.random);
  metadata.creationTimestamp = time;
  if (kind.hasGeneration) metadata.generation = 1;
  const status = emptyStatusOf(kind);
  if (status) object.status = status;
  dropGatedFields(object, kind);
  kind.onCreate?.(object);
  serverRulesOf(object).prepareCreate?.(object, request);
  return object;
}
