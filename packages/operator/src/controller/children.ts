import type { PlanOptions } from "@deploywright/core";
import {
  DeploywrightError,
  describeInput,
  isObject,
  type KubeObject,
  matchesLabels,
  parseLabelSelector,
  type Query,
  unwrap,
} from "@deploywright/model";
import { isSameKind, type WatchQuery } from "@deploywright/runtime";
import type { Child, ChildOptions, DesiredState } from "./define-controller.js";

export type DeclaredChild = { readonly object: KubeObject; readonly options: PlanOptions };

const FIELDS = ["children", "status", "requeueAfterMs"];

const OPTIONS = Object.keys({
  adopt: true,
  enabled: true,
  enforceReplicas: true,
  force: true,
  ignore: true,
  mode: true,
  onImmutable: true,
  onMissing: true,
  onMissingSource: true,
  rolloutTriggers: true,
  selectorRule: true,
  takeOver: true,
} satisfies Record<keyof ChildOptions, true>);

/** Whether an object has a query's kind and labels. */
export const selects = (query: Query, object: KubeObject): boolean =>
  isSameKind(query, object) &&
  (!query.labelSelector || matchesLabels(unwrap(parseLabelSelector(query.labelSelector)), object.metadata?.labels));

const reaches = (query: WatchQuery, namespace: string | undefined): boolean =>
  !namespace || ((query.namespace ? [query.namespace] : query.namespaces)?.includes(namespace) ?? true);

const mistake = (message: string): DeploywrightError => new DeploywrightError("Invalid", message);

/** What `reconcile` returned. A misspelt `children` must not pass for "leave them alone". */
export function readDesiredState(returned: unknown): DesiredState {
  if (returned == null) return {};
  if (!isObject(returned)) throw mistake("reconcile must return { children, status }, or nothing");
  const stray = Object.keys(returned).find((field) => !FIELDS.includes(field));
  if (stray !== undefined)
    throw mistake(`reconcile returned the field ${stray}, which is none of ${FIELDS.join(", ")}`);
  if (returned.children !== undefined && !Array.isArray(returned.children)) throw mistake("children must be a list");
  if (returned.status !== undefined && !isObject(returned.status)) throw mistake("status must be an object");
  return returned;
}

/** The children that are declared. Throws for one that could be neither watched nor pruned. */
export function readChildren(
  children: readonly Child[],
  owns: readonly WatchQuery[],
  owner: KubeObject,
): DeclaredChild[] {
  return children.flatMap((child, index) => {
    if (!child) return [];
    const { object, ...options } = (
      isObject(child) && child.kind === undefined && "object" in child ? child : { object: child }
    ) as { object: KubeObject } & PlanOptions;
    if (!object) return [];
    if (!isObject(object) || typeof object.kind !== "string" || typeof object.apiVersion !== "string")
      throw mistake(`children[${index}] must be an object with an apiVersion and a kind, or { object, ...options }`);
    // An `ignore` that is passed over would replace a password at every pass.
    const stray = Object.keys(options).find((option) => !OPTIONS.includes(option));
    if (stray !== undefined) throw mistake(`${describeInput(object)} has ${stray}, which is no option of a child`);
    const misplaced = object === child ? OPTIONS.find((option) => object[option] !== undefined) : undefined;
    if (misplaced)
      throw mistake(`${describeInput(object)} has an option among its fields. Write { object, ${misplaced} }`);
    const queries = owns.filter((query) => isSameKind(query, object));
    const namespace = object.metadata?.namespace || owner.metadata.namespace;
    const near = queries.filter((query) => reaches(query, namespace));
    if (near.some((query) => selects(query, object))) return [{ object, options }];
    if (near.length > 0) throw mistake(`${describeInput(object)} lacks the labels that owns selects its kind by`);
    if (queries.length > 0)
      throw mistake(`${describeInput(object)} would be in ${namespace}, where the controller does not watch its kind`);
    const entry = JSON.stringify({ apiVersion: object.apiVersion, kind: object.kind });
    throw mistake(`${describeInput(object)} is of a kind that the controller does not own. Add ${entry} to owns.`);
  });
}
