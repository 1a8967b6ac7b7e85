import { kindOf, type Query, type Ref } from "@deploywright/model";
import { assertTarget, checkedSegment } from "@deploywright/operations";
import { refusal } from "./store.js";

/** A caller's query, checked. A cluster-wide kind ignores the namespace. */
export function readQuery(query: Query): Query {
  assertTarget(query);
  const { apiVersion, kind, namespace, labelSelector, fieldSelector } = query;
  const isScoped = namespace && kindOf(apiVersion, kind).namespaced !== false;
  const scope = isScoped ? checkedSegment(namespace, "metadata.namespace") : undefined;
  return { apiVersion, kind, namespace: scope, labelSelector, fieldSelector };
}

/** A caller's ref, checked. */
export function readRef(ref: Ref): Ref {
  const { apiVersion, kind, namespace } = readQuery(ref);
  assertHasHome(ref);
  return { apiVersion, kind, namespace, name: checkedSegment(ref.name, "metadata.name") };
}

/** An object of a custom kind may have a namespace or not, since nothing has declared its scope. */
export function assertHasHome(ref: Ref): void {
  if (ref.namespace || !kindOf(ref.apiVersion, ref.kind).namespaced) return;
  throw refusal("Invalid", ref, "is required, since the kind is namespaced", "metadata.namespace");
}
