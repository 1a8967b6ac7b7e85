import {
  DeploywrightError,
  describeRef,
  hasReason,
  isObject,
  type KubeObject,
  type ObjectInput,
  type Ref,
  refOf,
  toWire,
} from "@deploywright/model";
import {
  callHost,
  type DeleteOptions,
  type DryRunResult,
  type PatchOptions,
  writeObject,
  type WriteOptions,
} from "@deploywright/operations";
import { copyOut } from "../cache/copy.js";
import { isOlder } from "../cache/resource-version.js";
import { reflectorsCovering } from "../watch/shared-reflectors.js";
import { type Caller, send } from "./caller.js";
import { isWorkOfPatch } from "./patch-scope.js";
import { get, peek } from "./reads.js";

export async function write(
  caller: Caller,
  method: "create" | "update" | "updateStatus",
  input: ObjectInput,
  options: WriteOptions = {},
): Promise<KubeObject> {
  const { client, managers, ownWrites } = caller.host;
  const object = toWire(input) as KubeObject;
  const ref = refOf({ ...object, metadata: object.metadata ?? {} });
  const isEdit = method === "update" && options.fieldManager === undefined;
  const fieldManager = isEdit ? managers.ofUpdate(object, peek(caller, ref)) : (options.fieldManager ?? managers.name);
  const call = portOf(client, method);
  const reflectors = reflectorsCovering(client, caller.host.scoped(ref));
  const versions = reflectors.map(({ cache }) => cache.resourceVersion);
  // Whoever called has already checked its integers, and knows which of them it declared.
  const stored = await store(caller, ref, { ...options, fieldManager }, (sent) =>
    writeObject({ create: call, update: call, updateStatus: call, keepsLargeIntegers: true }, method, object, sent),
  );
  const from = object.metadata?.resourceVersion;
  const { resourceVersion } = stored.metadata;
  if (method === "create" || (from !== undefined && from !== resourceVersion)) {
    ownWrites.note(caller.attempt.key, method === "create" ? undefined : from, stored);
    // A new version from before what a watch has shown: the server was restored from a backup.
    for (const [i, reflector] of reflectors.entries()) if (isOlder(resourceVersion, versions[i])) reflector.relist();
  }
  return copyOut(stored);
}

export async function patch(caller: Caller, ref: Ref, body: object, options: PatchOptions): Promise<KubeObject> {
  const { client, managers, ownWrites } = caller.host;
  const call = portOf(client, "patch");
  const isEdit = options.fieldManager === undefined && options.subresource !== "status";
  // A cache that holds it trimmed cannot tell what the patch changed.
  const isWatched = caller.host.declaredFor(ref).some(({ cache }) => cache.get(caller.host.scoped(ref)) !== undefined);
  let before = peek(caller, ref);
  // If it cannot be read, the patch goes ahead all the same: an account may have the one right without the other.
  if (isEdit || isWatched) before ??= await get(caller, ref, { signal: options.signal }).catch(ifForbidden);
  const fieldManager = isEdit ? managers.ofPatch(before) : (options.fieldManager ?? managers.name);
  const named = { ...options, fieldManager };
  const about = Array.isArray(body) ? undefined : { ...body, apiVersion: ref.apiVersion, kind: ref.kind };
  const request = (sent: PatchOptions) => callHost("patch", ref, () => call(ref, body, sent), about);
  if (options.subresource === "scale") {
    const scale = await send(caller, named, request);
    // The answer is a Scale, so the cache learns of the write by a read.
    if (peek(caller, ref) !== undefined)
      await get(caller, ref, { fresh: true, signal: options.signal }).catch(() => {});
    return scale;
  }
  const stored = await store(caller, ref, named, request);
  // The server fills in parts of a status, and keeps the rest out of it.
  const scope = options.subresource === "status" ? { status: null } : body;
  if (before !== undefined && isWorkOfPatch(scope, before, stored))
    ownWrites.note(caller.attempt.key, before.metadata.resourceVersion, stored);
  return copyOut(stored);
}

export async function dryRun(
  caller: Caller,
  verb: "create" | "update",
  object: ObjectInput,
  options: WriteOptions = {},
): Promise<DryRunResult> {
  const { client, managers } = caller.host;
  const call = portOf(client, "dryRun");
  const named = { ...options, fieldManager: options.fieldManager ?? managers.name };
  return send(caller, named, (sent) => callHost(verb, undefined, () => call(verb, object, sent), object));
}

export async function remove(caller: Caller, given: Ref, options: DeleteOptions = {}): Promise<void> {
  const { client, ownWrites } = caller.host;
  const ref = caller.host.scoped(given);
  const call = portOf(client, "delete");
  const known = reflectorsCovering(client, ref).map(({ cache }) => {
    const key = cache.watched.isClusterScoped && cache.get(ref) === undefined ? { name: ref.name } : ref;
    return { cache, key, uid: cache.get(key)?.metadata.uid };
  });
  const note = (gone: boolean): void => known.forEach(({ cache, key, uid }) => cache.noteDeleted(key, uid, gone));
  const live = peek(caller, ref);
  const uid = options.uid ?? known.find((each) => each.uid !== undefined)?.uid;
  if (!caller.attempt.ended) ownWrites.expect(caller.attempt.key);
  try {
    await send(caller, options, (sent) => callHost("delete", ref, () => call(ref, sent), live));
    note(false);
    if (uid !== undefined) ownWrites.noteDeleted(caller.attempt.key, uid);
  } catch (error) {
    if (hasReason(error, "NotFound")) note(true);
    throw error;
  }
}

/** Sends a write whose answer is the stored object, and lays that over the caches. */
async function store<O extends WriteOptions>(
  caller: Caller,
  ref: Ref,
  options: O,
  call: (options: O) => Promise<KubeObject>,
): Promise<KubeObject> {
  const { host, attempt } = caller;
  if (!attempt.ended) host.ownWrites.expect(attempt.key);
  const stored = await send(caller, options, call);
  if (!isObject(stored) || !isObject(stored.metadata)) {
    const message = `${describeRef(ref)}: the client answered a write without the stored object, so it may not be stored`;
    throw new DeploywrightError("UnknownOutcome", message);
  }
  // Not only those that we read now: the next trigger source may be read from any of them.
  for (const reflector of reflectorsCovering(host.client, refOf(stored))) reflector.noteWritten(stored);
  return stored;
}

type Host = Caller["host"]["client"];
type Port = "create" | "update" | "updateStatus" | "delete" | "patch" | "dryRun";

function portOf<Name extends Port>(client: Host, name: Name): NonNullable<Host[Name]> {
  const method = client[name];
  if (method !== undefined) return method.bind(client) as NonNullable<Host[Name]>;
  throw new DeploywrightError("Unsupported", `The controller's client has no ${name} method. Pass one that has.`);
}

function ifForbidden(error: unknown): undefined {
  if (hasReason(error, "Forbidden")) return undefined;
  throw error;
}
