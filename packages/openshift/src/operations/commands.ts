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
  withNextVersion,
} from "@deploywright/deployment-config";
import {
  type DeploymentCause,
  type DeploymentConfig,
  deploymentPhase,
  deploymentRefFor,
  DeploywrightError,
  describeRef,
  equal,
  hasReason,
  isDeploymentCancelled,
  isDeploymentFinished,
  latestVersionOf,
  refOf,
  type ReplicationController,
  unwrap,
} from "@deploywright/model";
import {
  callHost,
  type Client,
  type Lister,
  readObject,
  retryOnConflict,
  type StatusWriter,
  type WriteOptions,
} from "@deploywright/operations";
import { readPrevious } from "./process-triggers.js";
import { type ConfigTarget, listLabelled, readConfig, readStreams, writeOptions } from "./reading.js";

type Editor = Pick<Client, "get" | "update">;

/** Options of {@link startRollout}. */
export type StartRolloutOptions = WriteOptions & {
  /** Start a version even if no trigger calls for one. Default true. */
  force?: boolean;
  /** First move the automatic triggers, and with `force` the manual ones too, to their newest images. Default true. */
  latest?: boolean;
  /** With `ImageChange` in it, `latest` resolves nothing. */
  excludeTriggers?: readonly string[];
};

/** Starts a config's next version, as `oc rollout latest` does. It supersedes a rollout that is under way. */
export async function startRollout(
  client: Pick<Client, "get" | "update"> & StatusWriter,
  target: ConfigTarget,
  options: StartRolloutOptions = {},
): Promise<StartedVersion> {
  const { force = true, latest = true, excludeTriggers, signal } = options;
  const { stored, decided } = await saveSpec(client, target, options, async (config) => {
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
  return decided.started ? { ...decided, config: await saveVersion(client, stored, decided.causes, options) } : decided;
}

/**
 * Starts a config's next version from an earlier one's template, as `oc rollback` does, and resolves to the config.
 * Its image triggers become manual.
 */
export async function rollBackDeploymentConfig(
  client: Pick<Client, "get" | "update"> & StatusWriter,
  target: ConfigTarget,
  options: RollbackOptions & WriteOptions = {},
): Promise<DeploymentConfig> {
  const { signal } = options;
  let toVersion = options.toVersion;
  const { stored } = await saveSpec(client, target, options, async (config) => {
    assertNotPaused(config, "roll back");
    // A lost race must not move the target.
    toVersion = rollbackTarget(config, toVersion);
    const deployment = await readObject(client, deploymentRefFor(config, toVersion), { signal });
    const rolledBack = unwrap(planRollback(config, deployment ? [deployment] : [], { ...options, toVersion }));
    unwrap(validateDeploymentConfig(rolledBack));
    return { config: rolledBack };
  });
  return saveVersion(client, stored, [{ type: "Manual" }], options);
}

/** A CRD takes status only through its subresource, so a new version is two writes. This is the first. */
function saveSpec<Decided extends { config: DeploymentConfig }>(
  client: Editor,
  target: ConfigTarget,
  options: WriteOptions,
  decide: (config: DeploymentConfig) => Promise<Decided>,
): Promise<{ stored: DeploymentConfig; decided: Decided }> {
  return retryOnConflict(async () => {
    const config = copyConfig(await readConfig(client, target, options.signal));
    const decided = await decide(config);
    const { spec } = decided.config;
    if (equal(spec, config.spec)) return { stored: config, decided };
    const stored = await callHost("update", refOf(config), () =>
      client.update({ ...config, spec }, writeOptions(options)),
    );
    return { stored: stored as DeploymentConfig, decided };
  }, options.signal);
}

/** If a trigger answers the first write before this one lands, its version is the one that was asked for. */
function saveVersion(
  client: Editor & StatusWriter,
  saved: DeploymentConfig,
  causes: DeploymentCause[],
  options: WriteOptions,
): Promise<DeploymentConfig> {
  return retryOnConflict(async (lostRace) => {
    const config = lostRace ? await readConfig(client, saved, options.signal) : saved;
    if (latestVersionOf(config) > latestVersionOf(saved)) return config;
    const next = withNextVersion(config, causes);
    return (await callHost("update", refOf(config), () =>
      client.updateStatus(next, writeOptions(options)),
    )) as DeploymentConfig;
  }, options.signal);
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
        await save(client, withCancellation(deployment, "cancelled by the user"), options);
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
    return save(client, withRetry(deployment), options);
  }, signal);
}

async function save(
  client: Editor,
  deployment: ReplicationController,
  options: WriteOptions,
): Promise<ReplicationController> {
  return (await callHost("update", refOf(deployment), () =>
    client.update(deployment, writeOptions(options)),
  )) as ReplicationController;
}
