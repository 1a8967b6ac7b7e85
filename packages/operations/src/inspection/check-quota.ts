import { describeObject, type QuotaFit, quotaFit, type ResourceOptions } from "@deploywright/core";
import { DeploywrightError, getIn, type ObjectInput, unwrap } from "@deploywright/model";
import type { Client, Lister } from "../port/ports.js";
import { listAll, readObject } from "../port/read.js";

/** Options of {@link checkQuota}. */
export type CheckQuotaOptions = ResourceOptions & {
  /** For an object that states none. */
  namespace?: string;
  /** Aborting it rejects the call with the signal's reason. */
  signal?: AbortSignal;
};

/** Whether applying an object fits its namespace's ResourceQuotas. It reads them, the LimitRanges and the live object. */
export async function checkQuota<T extends ObjectInput>(
  client: Pick<Client, "get"> & Lister,
  desired: T,
  options: CheckQuotaOptions = {},
): Promise<QuotaFit> {
  const { signal } = options;
  const required = (field: string, fallback?: string): string => {
    const value = getIn(desired, field.split(".")) || fallback;
    if (typeof value === "string") return value;
    throw new DeploywrightError("Invalid", `${describeObject(desired)}: ${field} is required`, { field });
  };
  const type = { apiVersion: required("apiVersion"), kind: required("kind") };
  const ref = {
    ...type,
    name: required("metadata.name"),
    namespace: required("metadata.namespace", options.namespace),
  };
  const list = async (kind: string) =>
    (await listAll(client, { apiVersion: "v1", kind, namespace: ref.namespace }, { signal })).items;
  const [live, quotas, limitRanges] = await Promise.all([
    readObject(client, ref, { signal }),
    list("ResourceQuota"),
    options.limitRanges ?? list("LimitRange"),
  ]);
  return unwrap(quotaFit(desired, live, quotas, { ...options, limitRanges }));
}
