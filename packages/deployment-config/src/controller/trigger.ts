import {
  attempt,
  type DeploymentCause,
  type DeploymentConfig,
  isLeft,
  latestVersionOf,
  type ReplicationController,
  type Result,
  unwrap,
} from "@deploywright/model";
import { decodeDeploymentConfig } from "../decode.js";
import { dueTriggers, hasOverriddenImage, withNextVersion } from "../versions/new-version.js";
import { copyConfig, validateDeploymentConfig } from "../read.js";
import type { RolloutPlan } from "./action.js";
import { historyOf, latestOf } from "./history.js";

/** A config and the ReplicationControllers around it. Those that are not its concern are ignored. */
export type ObservedConfig = { config: DeploymentConfig; deployments: readonly ReplicationController[] };

/** Why a valid config should get a new version now. Empty if it should not. */
export function dueCauses(
  config: DeploymentConfig,
  latest: ReplicationController | undefined,
): Result<DeploymentCause[]> {
  return attempt(() => {
    if (config.spec.paused || config.metadata.deletionTimestamp || config.spec.triggers?.length === 0) return [];
    if (latestVersionOf(config) === 0) return dueTriggers(config, undefined).causes;
    // Until the latest deployment is made, changes become part of it.
    return latest ? dueTriggers(config, unwrap(decodeDeploymentConfig(latest))).causes : [];
  });
}

/**
 * The trigger controller's decision: raises the version if {@link canTrigger} says so. It leaves an invalid config, and
 * an undecodable deployment, for the config controller to report, and waits for an image edited by hand to be put back.
 */
export function planTriggers({ config, deployments }: ObservedConfig): RolloutPlan {
  const checked = validateDeploymentConfig(config);
  if (isLeft(checked) || hasOverriddenImage(checked.right)) return { actions: [] };
  const causes = dueCauses(checked.right, latestOf(config, historyOf(config, deployments)));
  if (isLeft(causes) || causes.right.length === 0) return { actions: [] };
  return { actions: [{ type: "updateStatus", object: withNextVersion(copyConfig(config), causes.right) }] };
}
