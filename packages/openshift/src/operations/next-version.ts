import { copyConfig, type StartedVersion, withNextVersion } from "@deploywright/deployment-config";
import {
  type DeploymentCause,
  type DeploymentConfig,
  DeploywrightError,
  equal,
  latestVersionOf,
} from "@deploywright/model";
import { type Client, retryOnConflict, type StatusWriter, type WriteOptions } from "@deploywright/operations";
import { type ConfigTarget, readConfig, save } from "./reading.js";

type Editor = Pick<Client, "get" | "update"> & StatusWriter;

/**
 * Stores the version that `decide` starts. A CRD takes status only through its subresource, so that is two writes:
 * the spec, then the version. If the server refuses the second, the config keeps its old spec.
 */
export async function saveNextVersion(
  client: Editor,
  target: ConfigTarget,
  options: WriteOptions,
  decide: (config: DeploymentConfig) => Promise<StartedVersion>,
): Promise<StartedVersion> {
  const { before, stored, decided } = await retryOnConflict(async () => {
    const before = copyConfig(await readConfig(client, target, options.signal));
    const decided = await decide(before);
    const { spec } = decided.config;
    if (equal(spec, before.spec)) return { before, stored: before, decided };
    // Writing the status unchanged shows whether we may write it, before a trigger can act on the new spec.
    const { metadata } = await save(client, "updateStatus", before, options);
    return { before, stored: await save(client, "update", { ...before, metadata, spec }, options), decided };
  }, options.signal);
  if (!decided.started) return decided;

  try {
    return { ...decided, config: await saveVersion(client, stored, decided.causes, options) };
  } catch (error) {
    const isNotApplied = error instanceof DeploywrightError && error.reason !== "UnknownOutcome";
    // If anyone has written since, this is a Conflict, and their word stands.
    if (isNotApplied && stored !== before)
      await save(client, "update", { ...stored, spec: before.spec }, options).catch(() => {});
    throw error;
  }
}

/** If a trigger answers the first write before this one lands, its version is the one that was asked for. */
function saveVersion(
  client: Editor,
  saved: DeploymentConfig,
  causes: DeploymentCause[],
  options: WriteOptions,
): Promise<DeploymentConfig> {
  return retryOnConflict(async (lostRace) => {
    const config = lostRace ? await readConfig(client, saved, options.signal) : saved;
    if (latestVersionOf(config) > latestVersionOf(saved)) return config;
    return save(client, "updateStatus", withNextVersion(config, causes), options);
  }, options.signal);
}
