import { printable } from "../error/printable.js";

/** Names one object. */
export type Ref = { apiVersion: string; kind: string; namespace?: string; name: string };

/** Names a set of objects of one kind. Without a namespace it spans all of them. */
export type Query = Omit<Ref, "name"> & {
  /** As `kubectl -l` takes it. `formatLabelSelector` builds one. */
  labelSelector?: string;
  /** As `kubectl --field-selector` takes it. `formatFieldSelector` builds one. */
  fieldSelector?: string;
};

/** What a defined kind adds to a Query or a Ref, so that the compiler knows what is read by it. It is never set. */
export type Typed<T> = { readonly "~object"?: T };

/** Labels, annotations and the like. */
export type StringMap = Record<string, string>;

/** A link from an object to one that it depends on. */
export type OwnerReference = {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
};

/** One manager's entry in `metadata.managedFields`. */
export type ManagedFieldsEntry = {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: object;
  subresource?: string;
};

/** An object's metadata as wire JSON. */
export type ObjectMeta = {
  name: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: StringMap;
  annotations?: StringMap;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFieldsEntry[];
};

/** Any Kubernetes object as wire JSON. */
export type KubeObject = { apiVersion: string; kind: string; metadata: ObjectMeta; [field: string]: unknown };

/** What entry points take: wire JSON, imported JSON or a client-node model. It is checked at run time. */
export type ObjectInput = {
  readonly apiVersion?: string | undefined;
  readonly kind?: string | undefined;
  readonly metadata?: object | null | undefined;
  // A class or an interface fits only the first form, and a literal with more fields only the second.
} & (object | { readonly [field: string]: unknown });

/** `T` as JSON carries it: times are strings, client-node's `_from` is `from`, and nothing is readonly. */
export type Wire<T> = T extends string
  ? T
  : T extends Date
    ? string
    : T extends readonly (infer Item)[]
      ? Wire<Item>[]
      : T extends object
        ? {
            -readonly [Key in keyof T as Key extends `_${infer Name extends "from" | "default"}` ? Name : Key]: Wire<
              T[Key]
            >;
          }
        : T;

/** `T` as a server returns it: wire JSON, with server metadata and a readable status. */
export type Stored<T> = { -readonly [Key in keyof T as Exclude<Key, "metadata">]: Wire<T[Key]> } & {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
} & ([T] extends [{ metadata: infer Meta extends ObjectMeta & { uid: string } }] ? { metadata: Meta } : unknown) &
  ("status" extends keyof T ? unknown : { status?: Record<string, unknown> });

/** One entry of `status.conditions`. */
export type Condition = {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
  lastUpdateTime?: string;
};

/** The {@link Ref} of an object. It checks nothing: a client refuses a ref that lacks a part. */
export function refOf(object: ObjectInput): Ref {
  const { apiVersion, kind, metadata } = object as KubeObject;
  const { namespace, name } = metadata ?? {};
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

/** An object as messages name it: `Deployment prod/web`. */
export function describeRef({ kind, namespace, name }: Omit<Ref, "apiVersion">): string {
  return printable(`${kind} ${namespace ? `${namespace}/` : ""}${name}`.slice(0, 400));
}

/** The API group of an apiVersion; empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** The reference to the owner that controls an object, if one does. */
export function controllerOf(object: { metadata: ObjectMeta }): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((reference) => reference.controller === true);
}

/** A time as Kubernetes writes it: RFC 3339, in whole seconds. */
export function formatTime(time: Date | number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}

/** A time as Leases hold it. The server insists on six fractional digits. */
export function formatMicroTime(time: Date | number): string {
  return new Date(time).toISOString().replace("Z", "000Z");
}
