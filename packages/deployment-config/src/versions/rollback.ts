import {
  attempt,
  type DeploymentConfig,
  type DeploymentConfigSpec,
  deploymentVersion,
  DeploywrightError,
  describeRef,
  imageTriggersOf,
  latestVersionOf,
  type ObjectInput,
  refOf,
  type Result,
  unwrap,
} from "@deploywright/model";
import { decodeDeploymentConfig } from "../decode.js";
import { withNextVersion } from "./new-version.js";
import { copyConfig } from "../read.js";

/** Which version to go back to, and what to take from it. */
export type RollbackOptions = {
  /** By default the one before the latest, whatever became of it. */
  toVersion?: number | undefined;
  /** Default true. */
  includeTemplate?: boolean | undefined;
  /** Also restore its triggers. Default false. */
  includeTriggers?: boolean | undefined;
  /** Also restore its strategy. Default false. */
  includeStrategy?: boolean | undefined;
  /** The replica count and the selector. */
  includeReplicas?: boolean | undefined;
};

/** The version that a rollback goes to. Throws if there can be none. */
export function rollbackTarget(config: DeploymentConfig, toVersion: number | undefined): number {
  const latest = latestVersionOf(config);
  const refuse = (problem: string) =>
    new DeploywrightError("Invalid", `${describeRef(refOf(config))}: cannot roll back: ${problem}.`);
  if (latest < 2) throw refuse("it has no earlier version");
  const target = toVersion || latest - 1;
  if (!Number.isSafeInteger(target) || target < 1 || target >= latest) {
    throw refuse(`toVersion must be an earlier version, from 1 to ${latest - 1}, not ${target}`);
  }
  return target;
}

/**
 * A config at its next version, with parts of an earlier one, which is read from that version's deployment.
 * Every image trigger becomes manual, or it would bring the newer image straight back.
 */
export function planRollback<C extends ObjectInput, D extends ObjectInput>(
  config: C,
  deployments: readonly D[],
  options: RollbackOptions = {},
): Result<DeploymentConfig> {
  return attempt(() => {
    const current = copyConfig(config);
    const version = rollbackTarget(current, options.toVersion);
    const deployment = deployments.find((candidate) => deploymentVersion(candidate) === version);
    if (!deployment) {
      const message = `${describeRef(refOf(current))}: cannot roll back: the deployment of version ${version} does not exist. Choose a version that is still in its history.`;
      throw new DeploywrightError("NotFound", message, { retryable: false });
    }
    const earlier = copyConfig(unwrap(decodeDeploymentConfig(deployment))).spec;
    for (const field of fieldsToTake(options)) {
      if (earlier[field] === undefined) delete current.spec[field];
      else Object.assign(current.spec, { [field]: earlier[field] });
    }
    for (const params of imageTriggersOf(current)) params.automatic = false;
    return withNextVersion(current, [{ type: "Manual" }]);
  });
}

function fieldsToTake(options: RollbackOptions): (keyof DeploymentConfigSpec)[] {
  const { includeTemplate = true, includeTriggers, includeStrategy, includeReplicas } = options;
  return [
    ...(includeTemplate ? (["template"] as const) : []),
    ...(includeTriggers ? (["triggers"] as const) : []),
    ...(includeStrategy ? (["strategy"] as const) : []),
    ...(includeReplicas ? (["replicas", "selector"] as const) : []),
  ];
}
