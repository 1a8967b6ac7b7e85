import type { StatusInput } from "@deploywright/core";
import {
  type Catalog,
  clone,
  DeploywrightError,
  describeInput,
  hasReason,
  type KubeObject,
  type Query,
} from "@deploywright/model";
import { hooksOf, type Ports, reconcileAll } from "@deploywright/operations";
import {
  isSameKind,
  type ReconcileContext,
  removeFinalizer,
  type Requeue,
  setStatus,
  type WatchQuery,
  withFinalizer,
} from "@deploywright/runtime";
import { withServerDefaults } from "../kind/server-defaults.js";
import { type DeclaredChild, readChildren, readDesiredState } from "./children.js";
import type { OperatorContext } from "./define-controller.js";
import type { ControllerSettings } from "./settings.js";
import { readyAfter, readyBy, statusToSet, storedCondition, withoutEcho } from "./status.js";

/** What all of a controller's passes share. */
export type PassSettings = ControllerSettings & {
  readonly catalog: Catalog;
  /** The kinds of children, as they are watched. */
  readonly owns: readonly WatchQuery[];
  /** The client under the context's, which still answers after a timeout. */
  readonly hostClient: Ports;
  /** Hears what each pass declares, for the test kit. */
  readonly onChildren?: ((owner: KubeObject, children: readonly DeclaredChild[]) => void) | undefined;
};

/** One pass over one resource: its finalizer, its children, then its status. */
export async function runPass(
  settings: PassSettings,
  resource: KubeObject,
  context: ReconcileContext,
): Promise<Requeue | void> {
  const { definition, finalizer, defined } = settings;
  const { client } = context;
  const isDeleting = resource.metadata.deletionTimestamp !== undefined;
  // A cluster whose CRD is older than the operator does not add the newer defaults.
  const withDefaults = (object: KubeObject): KubeObject =>
    defined ? { ...object, ...withServerDefaults(defined.catalog, definition.for, object) } : object;
  const progress: Progress = {};
  const apply = (current: KubeObject) => converge(settings, withDefaults(current), context, progress);
  const cleanUp = async (current: KubeObject) =>
    (await definition.finalize?.(withDefaults(current), contextFor(settings, current, context))) as Requeue | void;
  // The user's function may change its copy.
  const subject = { ...resource, metadata: { ...resource.metadata } };
  try {
    if (definition.finalize) return requeueOf(await withFinalizer(client, resource, finalizer, { apply, cleanUp }));
    if (!isDeleting) return await apply(resource);
    // An earlier version of the operator had a `finalize`.
    if (resource.metadata.finalizers?.includes(finalizer)) await removeFinalizer(client, resource, finalizer);
  } catch (error) {
    const { aborted, reason } = context.signal;
    const hasTimedOut = hasReason(reason, "Timeout");
    if (aborted && !hasTimedOut) throw error;
    const ready = readyAfter(hasTimedOut ? reason : error, isDeleting ? "FinalizeFailed" : "ReconcileFailed");
    await context.recordEvent(subject, { type: "Warning", reason: ready.reason, message: ready.message });
    if (settings.ownsStatus) {
      const status = statusToSet(settings, subject, progress.status, ready);
      // The first failure is the one to retry by.
      await setStatus(hasTimedOut ? settings.hostClient : client, subject, status, {
        fieldManager: settings.name,
        clock: context.clock,
      }).catch((err: unknown) => context.logger.warn({ err }, "The failure could not be written to the status"));
    }
    throw error;
  }
}

/** What a pass had learnt when it failed, and is still worth storing. */
type Progress = { status?: StatusInput | undefined };

const requeueOf = (result: Requeue | void): Requeue | void =>
  result?.requeueAfterMs === undefined ? undefined : { requeueAfterMs: result.requeueAfterMs };

async function converge(
  settings: PassSettings,
  resource: KubeObject,
  context: ReconcileContext,
  progress: Progress,
): Promise<Requeue | void> {
  const {
    apiVersion,
    kind,
    metadata: { name, namespace, uid, generation },
  } = resource;
  const owner = { apiVersion, kind, metadata: { name, namespace, uid, generation } };
  const before = clone(storedCondition(resource, settings.readyType));
  const desired = readDesiredState(await settings.definition.reconcile(resource, contextFor(settings, owner, context)));
  if (desired.status && !settings.ownsStatus)
    throw new DeploywrightError(
      "Invalid",
      `reconcile returned a status for a ${kind}. Set ownsStatus to have it written.`,
    );

  const status = withoutEcho(desired.status, before);
  progress.status = status;
  const children = desired.children
    ? await reconcileChildren(settings, owner, readChildren(desired.children, settings.owns, owner), context)
    : childrenOf(settings, owner, context);
  // If the server refuses this status, the failure must be written without it.
  progress.status = undefined;
  if (settings.ownsStatus) {
    const verdict = readyBy(children, settings.reported, context.clock.now());
    const stored = await setStatus(context.client, owner, statusToSet(settings, owner, status, verdict));
    const ready = storedCondition(stored, settings.readyType);
    if (ready?.status === "True" && before?.status !== "True")
      await context.recordEvent(owner, { reason: ready.type, message: ready.message || "It is ready" });
    if (ready?.reason === "ChildFailed" && ready.reason !== before?.reason)
      await context.recordEvent(owner, { type: "Warning", reason: ready.reason, message: ready.message ?? "" });
  }
  return requeueOf(desired);
}

async function reconcileChildren(
  settings: PassSettings,
  owner: KubeObject,
  declared: DeclaredChild[],
  context: ReconcileContext,
): Promise<KubeObject[]> {
  const { owns, catalog } = settings;
  const { client, logger, missingKinds = [] } = context;
  const installed = owns.filter((query) => !missingKinds.some((missing) => isSameKind(missing, query)));
  const children = declared.filter(({ object }) => {
    const isInstalled = installed.some((query) => isSameKind(query, object));
    if (!isInstalled) logger.warn({}, `${describeInput(object)} is left out: the cluster does not have its kind`);
    return isInstalled;
  });
  settings.onChildren?.(owner, children);
  const result = await reconcileAll(
    client,
    children.map(({ object }) => object),
    {
      owner,
      catalog,
      logger,
      adopt: false,
      prune: true,
      pruneKinds: placesOf(installed, owner),
      optionsFor: (_, index) => children[index]?.options,
    },
  );
  if (!result.ok) throw result.error;
  return result.results.flatMap((each) => (each.error || each.action === "delete" ? [] : (each.object ?? [])));
}

/** Where an owner's children can be: in its namespace, or if it has none, in each that is watched. */
function placesOf(owns: readonly WatchQuery[], { metadata }: KubeObject): Query[] {
  return owns.flatMap(({ apiVersion, kind, labelSelector, namespace, namespaces = [namespace] }) =>
    (metadata.namespace ? [metadata.namespace] : namespaces).map((each) => ({
      apiVersion,
      kind,
      labelSelector,
      namespace: each,
    })),
  );
}

function childrenOf({ owns }: PassSettings, owner: KubeObject, { client }: ReconcileContext): KubeObject[] {
  const found = placesOf(owns, owner).flatMap(
    (query) => hooksOf(client).peekControlled?.(query, owner.metadata.uid as string) ?? [],
  );
  // Two entries of `owns` may show one object.
  return [...new Map(found.map((child) => [child.metadata.uid, child])).values()];
}

function contextFor(settings: PassSettings, owner: KubeObject, context: ReconcileContext): OperatorContext {
  const { client, logger, clock, recordEvent, missingKinds } = context;
  let observed: KubeObject[] | undefined;
  // Most functions read neither of the two, and both cost something to make.
  return {
    client,
    logger,
    clock,
    recordEvent,
    missingKinds,
    get signal() {
      return context.signal;
    },
    get observed() {
      return (observed ??= childrenOf(settings, owner, context));
    },
  };
}
