import { makeDeployment, namedConfig, withoutUnknownOwners } from "@deploywright/deployment-config";
import {
  type DeploymentConfig,
  deploymentRefFor,
  DeploywrightError,
  hasReason,
  labelForDeploymentConfig,
  latestVersionOf,
  type ObjectInput,
  type ReplicationController,
  type Result,
  unwrap,
} from "@deploywright/model";
import { type Client, readObject, type WriteOptions } from "@deploywright/operations";
import { save } from "./reading.js";

/** Options of {@link ensureDeployment}. */
export type EnsureDeploymentOptions = WriteOptions & {
  /** Makes the deployment in place of our `makeDeployment`, whose result it will usually edit. It may also throw. */
  makeDeployment?: (config: DeploymentConfig) => Result<ReplicationController> | ReplicationController;
};

/** What {@link ensureDeployment} did. A deployment that someone else created a moment ago is not read back. */
export type EnsuredDeployment =
  | { outcome: "waiting"; deployment?: undefined }
  | { outcome: "exists"; deployment?: ReplicationController }
  | { outcome: "created"; deployment: ReplicationController };

/**
 * Creates the deployment of a config's latest version, unless it exists or the config is still at version 0.
 * A config that cannot be made into a deployment is an error that is not retryable.
 */
export async function ensureDeployment<C extends ObjectInput>(
  client: Pick<Client, "get" | "create">,
  input: C,
  options: EnsureDeploymentOptions = {},
): Promise<EnsuredDeployment> {
  const { signal } = options;
  signal?.throwIfAborted();
  const config = namedConfig(input);
  if (latestVersionOf(config) === 0) return { outcome: "waiting" };

  const ref = deploymentRefFor(config);
  const existing = await readObject<ReplicationController>(client, ref, { signal });
  if (existing) return { outcome: "exists", deployment: existing };

  const body = make(config, options);
  try {
    return { outcome: "created", deployment: await save(client, "create", body, options) };
  } catch (error) {
    if (hasReason(error, "AlreadyExists")) return { outcome: "exists" };
    throw error;
  }
}

function make(
  config: DeploymentConfig,
  { makeDeployment: maker = makeDeployment }: EnsureDeploymentOptions,
): ReplicationController {
  try {
    const made = maker(config);
    return withoutUnknownOwners("_tag" in made ? unwrap(made) : made);
  } catch (cause) {
    if (cause instanceof DeploywrightError && !cause.retryable) throw cause;
    const detail = cause instanceof Error ? cause.message : String(cause);
    throw new DeploywrightError(
      "Invalid",
      `Cannot make a deployment of ${labelForDeploymentConfig(config)}: ${detail}`,
      { cause },
    );
  }
}
