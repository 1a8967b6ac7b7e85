import { assertKindSupports } from "@deploywright/core";
import {
  DEPLOYMENT_CONFIG,
  DeploywrightError,
  describeRef,
  getIn,
  type KubeObject,
  type ObjectInput,
  podRulesOf,
  type Ref,
  USUAL_WORKLOAD,
  workloadKind,
} from "@deploywright/model";
import type { Client } from "../port/ports.js";
import { readObject } from "../port/read.js";

/**
 * Names a workload: by its parts, of which `kind` defaults to Deployment, or as the object itself. The kind of an object
 * that lacks one, as the items of client-node's lists do, is told from its fields, and an edit then demands its uid.
 */
export type WorkloadTarget =
  | { readonly apiVersion?: string; readonly kind?: string; readonly namespace?: string; readonly name: string }
  | ObjectInput;

/** The {@link Ref} of a target, which must be of one of `kinds`. */
export function targetRef(target: WorkloadTarget, kinds: readonly string[], action: string): Ref {
  const part = (key: string): string => {
    const value = getIn(target, ["metadata", key]) ?? getIn(target, [key]);
    if (typeof value === "string" && value !== "") return value;
    const message = `cannot ${action} without a ${key}. Pass { namespace, name }, or an object that has both.`;
    throw new DeploywrightError("BadRequest", message, { field: `metadata.${key}` });
  };
  const name = part("name");
  const namespace = part("namespace");
  const kind = workloadKind(target) ?? USUAL_WORKLOAD;
  assertKindSupports(kind, kinds, action, describeRef({ kind, namespace, name }));
  // Old manifests give DeploymentConfigs an apiVersion that no server has.
  if (kind === DEPLOYMENT_CONFIG.kind) return { ...DEPLOYMENT_CONFIG, namespace, name };
  return {
    apiVersion: target.apiVersion ?? podRulesOf(kind)!.apiVersion,
    kind,
    namespace,
    name,
  };
}

/** The uid that an edit must find, where the target's kind is a guess. */
export function uidToConfirm(target: WorkloadTarget): string | undefined {
  const uid = getIn(target, ["metadata", "uid"]);
  return target.kind == null && typeof uid === "string" && uid !== "" ? uid : undefined;
}

/** Throws unless `live` is the object that a target without a kind stands for. */
export function assertIsTarget(target: WorkloadTarget, ref: Ref, live: KubeObject): void {
  const uid = uidToConfirm(target);
  if (uid === undefined || uid === live.metadata.uid) return;
  const message = `${describeRef(ref)} has another uid than the object given, which has no kind. Add its kind and apiVersion.`;
  throw new DeploywrightError("BadRequest", message, { field: "kind" });
}

/** The object, or a NotFound that names it. */
export async function readExisting<T = KubeObject>(
  client: Pick<Client, "get">,
  ref: Ref,
  options: { fresh?: boolean; signal?: AbortSignal },
): Promise<T> {
  const object = await readObject<T>(client, ref, options);
  if (object !== undefined) return object;
  throw new DeploywrightError("NotFound", `${describeRef(ref)} does not exist. Check its name and namespace.`);
}
