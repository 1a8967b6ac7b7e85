import { expect } from "@jest/globals";
import { type KubeObject, reconcileAll, type ReconcileAllOptions, type Ref, type SetResult } from "deploywright";
import type { ControlPlane } from "deploywright/testing";
import { observed } from "./deploy-tools.js";

/** A stored object without what differs between any two installs. */
export function withoutIncidentals(stored: KubeObject | undefined): unknown {
  if (stored === undefined) return undefined;
  const { status: _, ...object }: any = structuredClone(stored);
  const { metadata, spec } = object;
  for (const field of ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"])
    delete metadata[field];
  for (const key of Object.keys(metadata.annotations ?? {})) {
    if (
      /^(?:\w+\.deploywright\/|deprecated\.daemonset\.template\.generation$|deployment\.kubernetes\.io\/revision$)/.test(
        key,
      )
    ) {
      delete metadata.annotations[key];
    }
  }
  if (Object.keys(metadata.annotations ?? {}).length === 0) delete metadata.annotations;
  if (object.kind === "Service") {
    if (spec.clusterIP !== "None") for (const field of ["clusterIP", "clusterIPs"]) delete spec[field];
    delete spec.healthCheckNodePort;
    for (const port of spec.ports ?? []) delete port.nodePort;
  }
  // A Job's selector and labels hold its uid.
  return JSON.parse(JSON.stringify(object).replaceAll(stored.metadata.uid!, "uid"));
}

const nameOf = ({ kind, namespace, name }: Ref): string => `${kind} ${namespace ?? ""}/${name}`;

/** What the server holds under these names. */
export async function stateOf({ client }: ControlPlane, refs: readonly Ref[]): Promise<Record<string, unknown>> {
  const read = (ref: Ref) =>
    client.get(ref).catch((error) => {
      if (error.reason !== "UnknownKind") throw error;
      return undefined;
    });
  return Object.fromEntries(
    await Promise.all(refs.map(async (ref) => [nameOf(ref), withoutIncidentals(await read(ref))])),
  );
}

export function succeeded(result: SetResult): SetResult {
  if (result.error) throw result.error;
  return result;
}

/** Previews and applies a release. Checks that the apply is what the preview showed, and that it is then quiet. */
export async function upgrade(
  plane: ControlPlane,
  objects: readonly KubeObject[],
  given: ReconcileAllOptions,
): Promise<{ preview: SetResult; state: Record<string, unknown> }> {
  const options = { ...given, check: "server", stopOnError: true } as const;
  const { client, writes } = observed(plane.client);
  const preview = succeeded(await reconcileAll(client, objects, { ...options, dryRun: true }));
  expect(writes).toEqual([]);
  const refs = preview.results.map(({ ref }) => ref);
  const before = await stateOf(plane, refs);

  const applied = succeeded(await reconcileAll(client, objects, options));
  const reports = ({ results, pruned }: SetResult) =>
    [...results, ...pruned].map(({ ref, action, changes, rollout }: any) => ({ ref, action, changes, rollout }));
  expect(reports(applied)).toEqual(reports(preview));
  const state = await stateOf(plane, refs);
  const shownAsSame = preview.results.flatMap(({ ref, changes }: any) => (changes.length === 0 ? nameOf(ref) : []));
  for (const name of shownAsSame) expect({ [name]: state[name] }).toEqual({ [name]: before[name] });

  writes.length = 0;
  succeeded(await reconcileAll(client, objects, options));
  expect(writes).toEqual([]);
  return { preview, state };
}
