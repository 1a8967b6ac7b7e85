import type { PlanOptions } from "@deploywright/core";
import type { Kind, KubeObject, ObjectInput, Ref } from "@deploywright/model";
import type { Client, Deleter, DryRunner, Lister, WriteOptions } from "../port/ports.js";

/** A client with whatever else a reconcile can use. */
export type Host = Client & Partial<Deleter & Lister & DryRunner>;

/** One object in one attempt of a reconcile: what was read, and how to plan and write. */
export type Subject = {
  readonly client: Host;
  readonly ref: Ref;
  readonly kind: Kind;
  readonly desired: ObjectInput;
  readonly live: KubeObject | undefined;
  readonly options: PlanOptions;
  readonly writing: WriteOptions;
};
