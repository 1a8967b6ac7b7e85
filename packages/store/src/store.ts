import { DeploywrightError, describeRef, type KubeObject, type Reason, type Ref, refOf } from "@deploywright/model";
import type { Clock, Logger } from "@deploywright/operations";
import type { Backend } from "./backend/backend.js";
import { decodeObject } from "./backend/codec.js";
import { objectKey } from "./backend/keys.js";
import type { Chore } from "./garbage/ownership.js";
import type { Random } from "./identity.js";
import type { AdmissionHook } from "./write/admission.js";

/** What one call works with. */
export type Store = {
  readonly backend: Backend;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly random: Random;
  readonly admission: readonly AdmissionHook[];
  readonly signal: AbortSignal | undefined;
  /** Where the call's writes leave the garbage collection that they make necessary. */
  readonly chores: Chore[];
};

export async function load({ backend, signal }: Store, ref: Ref): Promise<KubeObject | undefined> {
  const entry = await backend.get(objectKey(ref), signal);
  return entry && decodeObject(entry, ref.apiVersion);
}

/** An error that names its object. */
export function refusal(reason: Reason, subject: Ref | KubeObject, problem: string, field?: string): DeploywrightError {
  const { kind, namespace, name } = "metadata" in subject ? refOf(subject) : subject;
  const described = describeRef({ kind, namespace, name: name || "(no name)" });
  return new DeploywrightError(reason, `${described}: ${field ? `${field} ` : ""}${problem}`, { field });
}
