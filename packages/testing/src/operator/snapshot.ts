import { type Catalog, getIn, kindIn, type KubeObject, parsePattern } from "@deploywright/model";
import type { DeclaredChild } from "@deploywright/operator";
import { type EndState, endStateOf, type Ignored, isHistory } from "../convergence/end-state.js";
import { CONTROLLER_MANAGER } from "../simulation/round.js";
import type { TestStore } from "../store/test-store.js";
import { declaredOf, recordOn } from "./declared.js";

/** The field manager of the check's own edits. */
export const EDITOR = "kubectl-edit";

/** A run's cluster at one rest. */
export type Snapshot = {
  readonly objects: readonly KubeObject[];
  readonly store: Pick<TestStore, "uids" | "creators">;
  /** The operator's user name. */
  readonly user: string;
  /** The latest declaration of each child of a defined operator. */
  readonly declared: readonly DeclaredChild[];
  /** The texts that outside calls have returned, each with its stand-in. */
  readonly ids: ReadonlyMap<string, string>;
};

const creatorOf = ({ store }: Snapshot, { metadata }: KubeObject): string | undefined =>
  store.creators.get(metadata.uid!);

export const madeByOperator = (snapshot: Snapshot): KubeObject[] =>
  snapshot.objects.filter(
    (object) => creatorOf(snapshot, object) === snapshot.user && !isHistory(object, { locks: true }),
  );

export const madeBySimulation = (snapshot: Snapshot): KubeObject[] =>
  snapshot.objects.filter((object) => creatorOf(snapshot, object) === CONTROLLER_MANAGER);

/** What neither the operator nor the simulation has made. */
export const madeByUser = (snapshot: Snapshot): KubeObject[] =>
  snapshot.objects.filter((object) => ![snapshot.user, CONTROLLER_MANAGER].includes(creatorOf(snapshot, object)!));

/** The paths that a defined operator sets on a child only when it creates it. */
export function ignoredBy({ object, options }: DeclaredChild): Ignored[] {
  const paths = [...(options.ignore ?? []), ...(options.enforceReplicas === false ? ["spec.replicas"] : [])];
  return paths.map((path) => ({ kind: object.kind, name: object.metadata?.name, pattern: parsePattern(path) }));
}

/**
 * What two runs must agree on: the user's objects and the operator's. The rest is the simulation's, and tells of the
 * way there, as do a scaled-down StatefulSet's claims. `isWhole` keeps the children's undeclared fields.
 */
export function comparable(
  snapshot: Snapshot,
  catalog: Catalog,
  ignored: readonly Ignored[],
  { isWhole = false } = {},
): EndState {
  const made = new Set(madeByOperator(snapshot));
  const objects = snapshot.objects.map((object) => {
    const own = !isWhole && made.has(object) ? declaredPartOf(object, catalog) : object;
    return hasOwnStatus(object, catalog) ? own : { ...own, status: undefined };
  });
  return endStateOf(objects, snapshot.store.uids, [...ignored, ...leftOut(snapshot)]);
}

/** What a pass with nothing to do must leave exactly as it is, times included. A status may tell of the last pass. */
export function exact(snapshot: Snapshot, ignored: readonly Ignored[]): EndState {
  const objects = snapshot.objects.map((object) => {
    const conditions = getIn(object, ["status", "conditions"]);
    const transitions = (Array.isArray(conditions) ? conditions : []).map((condition) => ({
      type: getIn(condition, ["type"]),
      lastTransitionTime: getIn(condition, ["lastTransitionTime"]),
    }));
    return { ...object, status: { conditions: transitions } };
  });
  return endStateOf(objects, snapshot.store.uids, [...ignored, ...leftOut(snapshot)], { keepsTimes: true });
}

function leftOut(snapshot: Snapshot): Ignored[] {
  const others = snapshot.objects.filter(
    (object) => creatorOf(snapshot, object) === CONTROLLER_MANAGER || isHistory(object, { locks: true }),
  );
  return [
    ...others.map(({ kind, metadata }) => ({ kind, name: metadata.name })),
    ...snapshot.declared.flatMap(ignoredBy),
  ];
}

/** The simulation's status writes leave no entry in managedFields. */
function hasOwnStatus({ apiVersion, kind, metadata }: KubeObject, catalog: Catalog): boolean {
  const isWritten = metadata.managedFields?.some(({ subresource }) => subresource === "status") ?? false;
  return isWritten || kindIn(catalog, apiVersion, kind).origin !== "builtIn";
}

/** An undeclared field keeps whatever value it had, by design. If the operator also writes by hand, all counts. */
function declaredPartOf(object: KubeObject, catalog: Catalog): KubeObject {
  const { apiVersion, kind, metadata, status } = object;
  const record = recordOn(object);
  const writers = (metadata.managedFields ?? []).filter(({ subresource }) => subresource !== "status");
  if (!record || writers.some(({ manager }) => ![record.manager, EDITOR, CONTROLLER_MANAGER].includes(manager!)))
    return object;
  const part = declaredOf(object, kindIn(catalog, apiVersion, kind).schema, record.tree) as Partial<KubeObject>;
  const { labels, annotations } = part.metadata ?? {};
  // Wherever else its address has been copied to, it is known by this.
  const clusterIP = kind === "Service" ? getIn(object, ["spec", "clusterIP"]) : undefined;
  const address = clusterIP ? { spec: { ...Object(part.spec), clusterIP } } : {};
  return { ...part, ...address, apiVersion, kind, metadata: { ...metadata, labels, annotations }, status };
}
