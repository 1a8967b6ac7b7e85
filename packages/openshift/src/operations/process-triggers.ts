import {
  copyConfig,
  decodeDeploymentConfig,
  dueTriggers,
  missingDeployment,
  namedConfig,
  withNextVersion,
} from "@deploywright/deployment-config";
import {
  type DeploymentCause,
  type DeploymentConfig,
  deploymentRefFor,
  latestVersionOf,
  type ObjectInput,
  refOf,
  unwrap,
} from "@deploywright/model";
import {
  type Client,
  readObject,
  retryOnConflict,
  type StatusWriter,
  type WriteOptions,
} from "@deploywright/operations";
import { save } from "./reading.js";

/** What {@link processTriggers} did. */
export type ProcessedTriggers = {
  /** `skipped`: paused, or without triggers. `unchanged`: nothing calls for a version, or another caller started it. */
  outcome: "skipped" | "waiting" | "unchanged" | "triggered";
  /** The config as it now stands. */
  config: DeploymentConfig;
  causes: DeploymentCause[];
  /** With `waiting`, the tags that have no image yet. */
  waitingFor: string[];
};

type TriggerClient = Pick<Client, "get"> & StatusWriter;

/**
 * Raises a config's `latestVersion` by one, with the causes, if its triggers call for that.
 * A latest deployment that is missing is a retryable error, and one that cannot be decoded is not.
 * Callers that race on one config start one version between them.
 */
export async function processTriggers<C extends ObjectInput>(
  client: Pick<Client, "get"> & StatusWriter,
  input: C,
  options: WriteOptions = {},
): Promise<ProcessedTriggers> {
  const { signal } = options;
  const given = namedConfig(input);
  return retryOnConflict(async (lostRace) => {
    if (!lostRace && (given.metadata.resourceVersion || isSkipped(given))) return decide(client, given, options);
    // Without a resourceVersion a write could undo a later one, so the stored config stands in, where it has one.
    const stored = await readObject<DeploymentConfig>(client, refOf(given), { fresh: true, signal });
    const config = stored && (lostRace || stored.metadata.resourceVersion) ? namedConfig(stored) : given;
    return latestVersionOf(config) > latestVersionOf(given)
      ? result("unchanged", config)
      : decide(client, config, options);
  }, signal);
}

const isSkipped = ({ spec }: DeploymentConfig): boolean => spec?.paused === true || spec?.triggers?.length === 0;

function result(outcome: ProcessedTriggers["outcome"], config: DeploymentConfig): ProcessedTriggers {
  return { outcome, config, causes: [], waitingFor: [] };
}

async function decide(
  client: TriggerClient,
  config: DeploymentConfig,
  options: WriteOptions,
): Promise<ProcessedTriggers> {
  if (isSkipped(config)) return result("skipped", config);
  const { causes, waitingFor } = dueTriggers(copyConfig(config), await readPrevious(client, config, options.signal));
  if (causes.length === 0) return { ...result(waitingFor.length > 0 ? "waiting" : "unchanged", config), waitingFor };
  const stored = await save(client, "updateStatus", withNextVersion(config, causes), options);
  return { ...result("triggered", stored), causes };
}

/** The config that the latest deployment was made from. Version 0 has none. */
export async function readPrevious(
  client: Pick<Client, "get">,
  config: DeploymentConfig,
  signal?: AbortSignal,
): Promise<DeploymentConfig | undefined> {
  if (latestVersionOf(config) === 0) return undefined;
  const deployment = await readObject(client, deploymentRefFor(config), { signal });
  if (!deployment) throw missingDeployment(config);
  return unwrap(decodeDeploymentConfig(deployment));
}
