import { ROLLING_KINDS } from "@deploywright/core";
import { rollbackTarget } from "@deploywright/deployment-config";
import { type DeploymentConfig, DeploywrightError, describeRef, type Ref } from "@deploywright/model";
import {
  assertNoDryRun,
  type Client,
  DIRECT_FIELD_MANAGER,
  type EditOptions,
  type EditResult,
  type Lister,
  readExisting,
  type StatusWriter,
  targetRef,
  undoWorkloadRollout,
  type WorkloadTarget,
} from "@deploywright/operations";
import { rollBackDeploymentConfig } from "./commands.js";

/**
 * Takes a Deployment, StatefulSet or DaemonSet back to `toRevision`, or to the one before the newest.
 * `revision` is the one restored; its controller then renumbers it. A DeploymentConfig goes to
 * `rollBackDeploymentConfig`, which needs `updateStatus`.
 */
export async function undoRollout(
  client: Pick<Client, "get" | "update"> & Lister & Partial<StatusWriter>,
  target: WorkloadTarget,
  options: EditOptions & {
    /** The revision to restore. Default, and with 0: the one before the newest. */
    toRevision?: number;
  } = {},
): Promise<EditResult & { revision: number }> {
  const ref = targetRef(target, ROLLING_KINDS, "undo");
  if (ref.kind !== "DeploymentConfig") return undoWorkloadRollout(client, target, options);
  assertNoDryRun(options);
  return undoConfigRollout(client, ref, options);
}

async function undoConfigRollout(
  client: Pick<Client, "get" | "update"> & Partial<StatusWriter>,
  ref: Ref,
  { toRevision, fieldManager = DIRECT_FIELD_MANAGER, signal }: EditOptions & { toRevision?: number },
): Promise<EditResult & { revision: number }> {
  if (!client.updateStatus) {
    throw new DeploywrightError("Unsupported", `${describeRef(ref)}: cannot undo, as the client has no updateStatus`);
  }
  const config = await readExisting<DeploymentConfig>(client, ref, { fresh: true, signal });
  const revision = rollbackTarget(config, toRevision);
  const options = { toVersion: revision, fieldManager, signal };
  const object = await rollBackDeploymentConfig(client as typeof client & StatusWriter, ref, options);
  return { changed: true, revision, object };
}
