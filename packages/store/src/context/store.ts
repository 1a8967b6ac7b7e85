import {
  type Catalog,
  type Definition,
  DeploywrightError,
  describeRef,
  type Kind,
  type KindName,
  type KubeObject,
  type Reason,
  type Ref,
  refOf,
  servedKindIn,
} from "@deploywright/model";
import type { Clock, Logger } from "@deploywright/operations";
import type { Backend } from "../backend/backend.js";
import type { Hooks, User } from "./hooks.js";
import type { Random } from "./uids.js";

/** Garbage collection that a write made necessary. It is stored with the write, so that a crash cannot lose it. */
export type CleanupTask = {
  readonly key: string;
  readonly uid: string;
  readonly ref: Ref;
  /** The uids of owners that the object has stopped blocking. */
  readonly unblocked: readonly string[];
};

/** The kinds that a store serves at one moment. */
export type Served = {
  readonly catalog: Catalog;
  /** The stored CRDs that are part of `catalog`. Undefined where a stored CRD takes no effect. */
  readonly crds: readonly Definition[] | undefined;
  /** The revision of the last write to a CRD. An object that is older has yet to pass through today's schema. */
  readonly revision: number;
};

/** What one request works with. */
export type Store = {
  readonly backend: Backend;
  /** No other client has ever used the back end, so everything in it was stored by this release, and checked. */
  readonly isPrivate: boolean;
  readonly served: Served;
  readonly hooks: Hooks;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly random: Random;
  readonly user: User | undefined;
  readonly signal: AbortSignal | undefined;
  readonly dryRun: boolean;
  readonly warn: (warning: string) => void;
  /** Where the request's writes leave the garbage collection that they make necessary. */
  readonly tasks: CleanupTask[];
};

export function kindFor({ served }: Store, { apiVersion, kind }: KindName): Kind {
  return servedKindIn(served.catalog, apiVersion, kind);
}

/** An error that names its object. */
export function refusal(reason: Reason, subject: Ref | KubeObject, problem: string, field?: string): DeploywrightError {
  const causes = field && reason === "Invalid" ? [{ field, reason: "FieldValueInvalid", message: problem }] : undefined;
  const message = `${describe(subject)}: ${field ? `${field} ` : ""}${problem}`;
  return new DeploywrightError(reason, message, { field, causes });
}

export function describe(subject: Ref | KubeObject): string {
  const { kind, namespace, name } = "metadata" in subject ? refOf(subject) : subject;
  return describeRef({ kind, namespace, name: name || "(no name)" });
}
