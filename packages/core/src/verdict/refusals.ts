// What a server's refusal means for a recreate. A Status has no fields for any of this, so the words decide.
import {
  DeploywrightError,
  getIn,
  getOwn,
  hasReason,
  isLeft,
  type KubeObject,
  parseQuantity,
  recreateRulesOf,
  type Ref,
  refOf,
} from "@deploywright/model";
import { resourceDelta } from "../quota/resource-delta.js";

const QUOTA_EXCEEDED = /exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)/;
const POD_RESOURCE = /^(?:(requests|limits)\.(.+)|(cpu|memory|ephemeral-storage|hugepages-.+))$/;

/** Whether a create was refused because a port or an address is another object's. */
export const isAllocationRefusal = (error: unknown): error is DeploywrightError =>
  hasReason(error, "Invalid", "InternalError") && error.message.includes("already allocated");

/** Whether a create was refused by a quota that has room for it once `old` is gone. */
export function isQuotaFilledBy(ref: Ref, old: KubeObject, error: unknown): boolean {
  const match = hasReason(error, "Forbidden") ? QUOTA_EXCEEDED.exec(error.message) : null;
  if (match === null) return false;
  const [requested, used, limited] = match.slice(1).map(readAmounts);
  return [...requested!].every(
    ([resource, amount]) =>
      (used!.get(resource) ?? 0n) -
        nanosOf(usageOf({ ...old, apiVersion: ref.apiVersion, kind: ref.kind }, resource)) +
        amount <=
      (limited!.get(resource) ?? 0n),
  );
}

function readAmounts(list: string): Map<string, bigint> {
  const pairs = list.split(",").map((pair) => pair.split("="));
  return new Map(pairs.map(([resource = "", amount = ""]) => [resource, nanosOf(amount)]));
}

function nanosOf(amount: string | number): bigint {
  const quantity = parseQuantity(amount);
  return isLeft(quantity) ? 0n : quantity.right.nanos;
}

/** What `old` uses of a resource that its successor asks for. */
function usageOf(old: KubeObject, resource: string): string | number {
  const special = getOwn(recreateRulesOf(refOf(old)).quotaUsage?.(old), resource);
  if (special !== undefined) return special;
  if (resource.startsWith("count/")) return 1;
  const phase = getIn(old, ["status", "phase"]);
  if (phase === "Succeeded" || phase === "Failed") return 0;
  const [, side = "requests", prefixed, bare] = POD_RESOURCE.exec(resource) ?? [];
  const name = prefixed ?? bare;
  if (name === undefined) return 1;
  const cost = resourceDelta(old, undefined);
  return isLeft(cost) ? 0 : (getOwn(cost.right[side as "requests" | "limits"], name) ?? 0);
}

/** Whether two refusals blame a field in common. Two that blame none count as the same. */
export function isSameComplaint(a: DeploywrightError, b: DeploywrightError): boolean {
  const fieldsOf = ({ causes, field = "" }: DeploywrightError): string[] =>
    causes?.length ? causes.map((cause) => cause.field) : [field];
  return fieldsOf(a).some((field) => fieldsOf(b).includes(field));
}

/** The body of an update as that of a create. */
export function asNewObject(body: KubeObject): KubeObject {
  const { uid: _uid, resourceVersion: _version, ...metadata } = body.metadata;
  return { ...body, metadata };
}

/** A server's refusal of an update whose content it accepts as a new object. */
export function immutableOnServer(refusal: DeploywrightError): DeploywrightError {
  const advice =
    'The server allows that only in a new object. Keep the live value, or pass onImmutable: "recreate" to replace it.';
  const { field, causes } = refusal;
  return new DeploywrightError("Immutable", `${refusal.message.replace(/\.$/, "")}. ${advice}`, {
    field,
    causes,
    cause: refusal,
  });
}
