import {
  clone,
  DeploywrightError,
  equal,
  hasReason,
  type KubeObject,
  refOf,
  schemalessKind,
  serverRulesOf,
} from "@deploywright/model";
import type { Transaction } from "../backend/backend.js";
import { objectKey } from "../backend/keys.js";
import { authorize } from "../context/authorize.js";
import type { Answer, WriteRequest } from "../context/request.js";
import { describe, refusal, type Store } from "../context/store.js";
import { establish, isCrd } from "../definitions/crd.js";
import { trackFields } from "../managed-fields/track.js";
import { assertHasSubresource } from "../read/get.js";
import { scaleOf } from "../read/scale.js";
import { allocate } from "../storage/allocate.js";
import { save, saveOrFinishDeletion } from "../storage/save.js";
import { load, type Target } from "../storage/target.js";
import { decodedIfPossible, fromStorage, toStorage } from "../storage/versions.js";
import { admit, mutate } from "./admission.js";
import { prepare, wipeAssigned } from "./prepare.js";
import { isApply, produce, readBody } from "./produce.js";
import { validate } from "./validate.js";
import { assertOptions, authorOf, type Write } from "./write.js";

/** Carries out a create, update or patch that has been authorized, of an object or of a subresource. */
export async function writeObject(store: Store, target: Target, request: WriteRequest): Promise<Answer> {
  try {
    return await runPipeline(store, target, request);
  } catch (error) {
    if (!hasReason(error, "BadRequest", "Invalid") || !(await isStuck(store, target, request))) throw error;
    return runPipeline(store, { ...target, kind: schemalessKind(target.kind) }, request);
  }
}

/** Whether it was stored before its kind's types were known, does not fit them, and waits for a write to let it go. */
async function isStuck(store: Store, { subject, kind }: Target, { verb, subresource }: WriteRequest): Promise<boolean> {
  const stored = store.isPrivate || verb === "create" || subresource ? undefined : await load(store, subject);
  return stored?.metadata.deletionTimestamp !== undefined && decodedIfPossible(stored, kind) === stored;
}

/** Every write takes these steps. If another write comes first, they start again. */
async function runPipeline(store: Store, target: Target, request: WriteRequest): Promise<Answer> {
  const { kind, subject } = target;
  const { subresource } = request;
  assertHasSubresource(target, subresource);
  const body = readBody(store, target, request);
  assertOptions(target, request);
  for (;;) {
    const stored = request.verb === "create" ? undefined : await load(store, subject);
    if (target.unserved && stored?.apiVersion !== subject.apiVersion) throw target.unserved;
    if (!stored) await assertMayCreate(store, target, request);
    const current = stored && fromStorage(store, stored, kind);
    const write: Write = { subject, kind, store, request, current, author: authorOf(store, request) };
    // An earlier release may have stored it without the defaults that are known today.
    const previous = current && !store.isPrivate && !kind.isCustom ? decodedIfPossible(current, kind) : current;

    const { object: sent, statesLabels } = produce(write, body);
    const isNamed = Boolean(sent.metadata.name);
    if (!current) wipeAssigned(sent);
    const mutated = subresource ? sent : await mutate(write, sent);
    const next = prepare(write, { object: mutated, statesLabels }, previous);
    const allocation = subresource ? undefined : await allocate(store, serverRulesOf(kind), next, current);
    validate(write, next, previous);
    await admit(store, { object: next, oldObject: current, subresource });
    const object = await commit(write, next, allocation);

    if (object && !current) return { object, outcome: "created" };
    if (object) return { object: subresource === "scale" ? scaleOf(object, kind.scale!) : object };
    if (request.verb === "create" && isNamed && (await store.backend.get(objectKey(refOf(next)), store.signal))) {
      throw refusal("AlreadyExists", next, "already exists");
    }
  }
}

async function assertMayCreate(store: Store, { kind, subject }: Target, request: WriteRequest): Promise<void> {
  if (request.verb !== "create") {
    const creates = isApply(request) || (request.verb === "update" && serverRulesOf(kind).createsOnUpdate);
    if (!creates || request.subresource) throw refusal("NotFound", subject, "not found");
    await authorize(store, kind, { verb: "create", namespace: subject.namespace, name: subject.name });
  }
  const crd = kind.crd && store.served.crds?.find(({ name }) => name === kind.crd!.name);
  if ((crd?.source as KubeObject | undefined)?.metadata.deletionTimestamp !== undefined) {
    throw refusal("Forbidden", subject, "it cannot be created while its CustomResourceDefinition is terminating");
  }
}

/** Resolves to the object as it then is, or to undefined if someone else wrote first. */
async function commit(write: Write, valid: KubeObject, allocation?: Transaction): Promise<KubeObject | undefined> {
  const { store, kind, current } = write;
  if (!current && valid.metadata.resourceVersion) {
    const message = `${describe(valid)}: metadata.resourceVersion must not be set on a create. Remove it, or update.`;
    throw new DeploywrightError("InternalError", message, { retryable: false });
  }
  const stored = toStorage(store, valid, kind);
  const asRequested = stored.apiVersion === kind.apiVersion ? stored : fromStorage(store, clone(stored), kind);
  if (current && isNoOp(asRequested, current)) return current;
  const next = isCrd(kind) && !store.dryRun && !write.request.subresource ? established(write, stored) : stored;
  const saved = current
    ? await saveOrFinishDeletion(store, current, next, allocation)
    : await save(store, undefined, next, allocation);
  return saved && (saved.apiVersion === kind.apiVersion ? saved : fromStorage(store, saved, kind));
}

function established({ store, kind, author: { time } }: Write, crd: KubeObject): KubeObject {
  const next = establish(crd, store.served.crds ?? [], time);
  const managedFields = trackFields(crd, next, kind, { manager: "kube-apiserver", time, subresource: "status" });
  return { ...next, metadata: { ...next.metadata, managedFields } };
}

/** A manager's time alone is no change. The managers' order, which follows from their times, is. */
function isNoOp(next: KubeObject, current: KubeObject): boolean {
  const withoutManagers = (object: KubeObject): object => ({
    ...object,
    metadata: { ...object.metadata, managedFields: null },
  });
  if (!equal(withoutManagers(next), withoutManagers(current))) return false;
  const managersOf = ({ metadata }: KubeObject): string[] =>
    (metadata.managedFields ?? []).map((entry) =>
      JSON.stringify([entry.manager, entry.operation, entry.apiVersion, entry.subresource, entry.fieldsV1]),
    );
  return equal(managersOf(next), managersOf(current));
}
