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
import { isSameKind } from "@deploywright/runtime";
import type { Child, DesiredState } from "./define-controller.js";

export type DeclaredChild = { readonly object: KubeObject; readonly options: PlanOptions };

const FIELDS = ["children", "status", "requeueAfterMs"];

const selects = ({ labelSelector }: Query, { metadata }: KubeObject): boolean =>
  !labelSelector || matchesLabels(unwrap(parseLabelSelector(labelSelector)), metadata?.labels);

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
export function readChildren(children: readonly Child[], owns: readonly Query[]): DeclaredChild[] {
  return children.flatMap((child, index) => {
    if (!child) return [];
    const { object, ...options } = (
      isObject(child) && child.kind === undefined && "object" in child ? child : { object: child }
    ) as { object: KubeObject };
    if (!object) return [];
    if (!isObject(object) || typeof object.kind !== "string" || typeof object.apiVersion !== "string")
      throw mistake(`children[${index}] must be an object with an apiVersion and a kind, or { object, ...options }`);
    const queries = owns.filter((query) => isSameKind(query, object));
    if (queries.some((query) => selects(query, object))) return [{ object, options }];
    if (queries.length > 0) throw mistake(`${describeInput(object)} lacks the labels that owns selects its kind by`);
    const entry = JSON.stringify({ apiVersion: object.apiVersion, kind: object.kind });
    throw mistake(`${describeInput(object)} is of a kind that the controller does not own. Add ${entry} to owns.`);
  });
}
