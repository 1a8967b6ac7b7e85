import {
  assertNotPaused,
  cancelled as withCancellation,
  copyConfig,
  historyOf as deploymentHistoryOf,
  missingDeployment,
  planRollback,
  retried as withRetry,
  type RollbackOptions,
  rollbackTarget,
  type StartedVersion,
  startVersion,
  validateDeploymentConfig,
} from "@deploywright/deployment-config";
import {
  type DeploymentConfig,
  deploymentPhase,
  deploymentRefFor,
  DeploywrightError,
  describeRef,
  hasReason,
  isDeploymentCancelled,
  isDeploymentFinished,
  latestVersionOf,
  refOf,
  type ReplicationController,
  unwrap,
} from "@deploywright/model";
import {
  type Client,
  type Lister,
  readObject,
  retryOnConflict,
  type StatusWriter,
  type WriteOptions,
} from "@deploywright/operations";
import { saveNextVersion } from "./next-version.js";
import { readPrevious } from "./process-triggers.js";
import { type ConfigTarget, listLabelled, readConfig, readStreams, save } from "./reading.js";

/** Options of {@link startRollout}. */
export type StartRolloutOptions = WriteOptions & {
  /** Start a version even if no trigger calls for one. Default true. */
  force?: boolean;
  /** First move the automatic triggers, and with `force` the manual ones too, to their newest images. Default true. */
  latest?: boolean;
  /** With `ImageChange` in it, `latest` resolves nothing. */
  excludeTriggers?: readonly string[];
};

/**
 * Starts a config's next version, as `oc rollout latest` does. It supersedes a rollout that is under way.
 * It needs the right to update `deploymentconfigs/status`, and without it changes nothing.
 */
export async function startRollout(
  client: Pick<Client, "get" | "update"> & StatusWriter,
  target: ConfigTarget,
  options: StartRolloutOptions = {},
): Promise<StartedVersion> {
  const { force = true, latest = true, excludeTriggers, signal } = options;
  return saveNextVersion(client, target, options, async (config) => {
    assertNotPaused(config, "start a rollout");
    unwrap(validateDeploymentConfig(config));
    const previous = await readPrevious(client, config, signal).catch((error: unknown) => {
      // Forcing a version is the way out of an undecodable deployment.
      if (force && hasReason(error, "Invalid")) return undefined;
      throw error;
    });
    const streams = latest ? await readStreams(client, config, force, { fresh: true, signal }) : [];
    return unwrap(startVersion(config, { previous, force, latest, streams, excludeTriggers }));
  });
}

/**
 * Starts a config's next version from an earlier one's template, as `oc rollback` does, and resolves to the config.
 * Its image triggers become manual. It needs the right to update `deploymentconfigs/status`, and without it changes nothing.
 */
export async function rollBackDeploymentConfig(
  client: Pick<Client, "get" | "update"> & StatusWriter,
  target: ConfigTarget,
  options: RollbackOptions & WriteOptions = {},
): Promise<DeploymentConfig> {
  const { signal } = options;
  let toVersion = options.toVersion;
  const { config: stored } = await saveNextVersion(client, target, options, async (config) => {
    assertNotPaused(config, "roll back");
    // A lost race must not move the target.
    toVersion = rollbackTarget(config, toVersion);
    const deployment = await readObject(client, deploymentRefFor(config, toVersion), { signal });
    const rolledBack = unwrap(planRollback(config, deployment ? [deployment] : [], { ...options, toVersion }));
    unwrap(validateDeploymentConfig(rolledBack));
    return { started: true, config: rolledBack, causes: [{ type: "Manual" }] };
  });
  return stored;
}

/** Asks a config's unfinished rollouts to stop, as `oc rollout cancel` does. Resolves to the names of those deployments. */
export async function cancelRollout(
  client: Pick<Client, "get" | "update"> & Lister,
  target: ConfigTarget,
  options: WriteOptions = {},
): Promise<{ cancelled: string[] }> {
  const { signal } = options;
  const config = await readConfig(client, target, signal);
  const cancelled: string[] = [];
  for (const listed of deploymentHistoryOf(config, await listLabelled(client, config, signal))) {
    if (isDeploymentFinished(listed)) continue;
    await retryOnConflict(async (fresh) => {
      const deployment = fresh
        ? await readObject<ReplicationController>(client, refOf(listed), { fresh, signal })
        : listed;
      if (!deployment || isDeploymentFinished(deployment)) return;
      if (!isDeploymentCancelled(deployment))
        await save(client, "update", withCancellation(deployment, "cancelled by the user"), options);
      cancelled.push(deployment.metadata.name);
    }, signal);
  }
  return { cancelled };
}

/** Runs a config's latest rollout again, hooks included, if it failed, as `oc rollout retry` does. Resolves to its deployment. */
export function retryRollout(
  client: Pick<Client, "get" | "update">,
  target: ConfigTarget,
  options: WriteOptions = {},
): Promise<ReplicationController> {
  const { signal } = options;
  return retryOnConflict(async () => {
    const config = copyConfig(await readConfig(client, target, signal));
    assertNotPaused(config, "retry a rollout");
    const refuse = (problem: string) =>
      new DeploywrightError("Invalid", `${describeRef(refOf(config))}: ${problem}. Start a new rollout instead.`);
    if (latestVersionOf(config) === 0) throw refuse("it has no rollout to retry");
    const deployment = await readObject<ReplicationController>(client, deploymentRefFor(config), {
      fresh: true,
      signal,
    });
    if (!deployment) throw missingDeployment(config);
    const phase = deploymentPhase(deployment);
    if (phase !== "Failed")
      throw refuse(`only a Failed rollout can be retried, and version ${latestVersionOf(config)} is ${phase}`);
    return save(client, "update", withRetry(deployment), options);
  }, signal);
}
