import {
  allContainers,
  attempt,
  type DeploymentCause,
  type DeploymentConfig,
  deploymentNameFor,
  type DeploymentTrigger,
  DeploywrightError,
  describeRef,
  equal,
  imageParamsOf,
  imageTriggersOf,
  latestVersionOf,
  type ObjectInput,
  refOf,
  type Result,
  triggeredImages,
  unresolvedTags,
} from "@deploywright/model";
import { canTrigger, type TriggerDecision } from "../can-trigger.js";
import { withMovedImages } from "../images/resolve.js";
import { copyConfig, withConfigDefaults } from "../read.js";

/**
 * {@link canTrigger} as a server that fills in defaults would see it, so that spelling one out starts nothing.
 * A trigger that `previous` holds unchanged is set aside: as the second of two on one tag, it would be compared
 * with the first, and fire for ever.
 */
export function dueTriggers(config: DeploymentConfig, previous: DeploymentConfig | undefined): TriggerDecision {
  const current = withConfigDefaults(config);
  if (!previous || latestVersionOf(config) === 0) return canTrigger(current);
  const before = withConfigDefaults(previous);
  const isDeployed = (trigger: DeploymentTrigger): boolean =>
    Boolean(imageParamsOf(trigger)?.lastTriggeredImage) &&
    (before.spec.triggers ?? []).some((was) => equal(was, trigger));
  const triggers = current.spec.triggers?.filter((trigger) => !isDeployed(trigger));
  return canTrigger({ ...current, spec: { ...current.spec, triggers } }, before);
}

/** Whether a container's image was edited by hand, so that the image change controller is about to put it back. */
export function hasOverriddenImage(config: DeploymentConfig): boolean {
  const images = triggeredImages(imageTriggersOf(config).filter(({ automatic }) => automatic));
  return allContainers(config.spec.template.spec).some(({ name, image }) => (images.get(name) ?? image) !== image);
}

const MESSAGES: Readonly<Record<string, string>> = { ImageChange: "image change", ConfigChange: "config change" };

/** A config at its next version. The last rollout's verdict goes, or `oc rollout status` would take it for this one's. */
export function withNextVersion(config: DeploymentConfig, causes: DeploymentCause[]): DeploymentConfig {
  const { conditions, ...status } = config.status ?? {};
  const kept = conditions?.filter(({ type }) => type !== "Progressing") ?? [];
  const details = { message: MESSAGES[causes[0]?.type ?? ""] ?? "manual change", causes };
  return {
    ...config,
    status: {
      ...status,
      latestVersion: latestVersionOf(config) + 1,
      details,
      ...(kept.length > 0 && { conditions: kept }),
    },
  };
}

export function assertNotPaused(config: DeploymentConfig, action: string): void {
  if (!config.spec.paused) return;
  const message = `${describeRef(refOf(config))}: cannot ${action} while spec.paused is true. Resume it first.`;
  throw new DeploywrightError("Invalid", message, { field: "spec.paused" });
}

/** The error for a version whose deployment does not exist yet. It is retryable. */
export function missingDeployment(config: DeploymentConfig): DeploywrightError {
  const message = `${describeRef(refOf(config))}: its latest deployment, ${deploymentNameFor(config)}, does not exist yet. Try again once it has been created.`;
  return new DeploywrightError("NotFound", message);
}

/** How {@link startVersion} decides. */
export type StartVersionOptions = {
  /** The config that the latest deployment was made from. Needed past version 0, unless `force` is set. */
  previous?: ObjectInput | undefined;
  /** Start a version even if no trigger calls for one. */
  force?: boolean | undefined;
  /** First move the automatic triggers, and with `force` the manual ones too, to the newest images in `streams`. */
  latest?: boolean | undefined;
  /** The ImageStreams that the triggers name, for `latest`. */
  streams?: readonly ObjectInput[] | undefined;
  /** With `ImageChange` in it, `latest` resolves nothing. */
  excludeTriggers?: readonly string[] | undefined;
};

/** What {@link startVersion} decided. If no version started, `config` is as it was given. */
export type StartedVersion = {
  /** Whether `latestVersion` was raised. */
  started: boolean;
  /** If a version started, the config with that version and its causes. */
  config: DeploymentConfig;
  /** Why it started. */
  causes: DeploymentCause[];
};

/**
 * Starts a config's next version if a trigger, or `force`, calls for one: what OpenShift calls instantiating it.
 * Fails for a paused config, and while a trigger has no image.
 */
export function startVersion<C extends ObjectInput>(
  config: C,
  options: StartVersionOptions = {},
): Result<StartedVersion> {
  return attempt(() => {
    const { previous, force = false, latest = false, streams = [], excludeTriggers = [] } = options;
    const given = copyConfig(config);
    assertNotPaused(given, "start a rollout");
    const resolved =
      latest && !excludeTriggers.includes("ImageChange") ? withMovedImages(given, streams, force) : given;
    if (!force && !previous && latestVersionOf(given) > 0) throw missingDeployment(given);

    const unresolved = unresolvedTags(resolved);
    if (unresolved.length > 0) {
      const message = `${describeRef(refOf(given))}: spec.triggers has no image yet for ${unresolved.join(", ")}. Tag an image there, then start the rollout with latest and force.`;
      throw new DeploywrightError("BadRequest", message, { field: "spec.triggers" });
    }
    const causes = force ? [{ type: "Manual" }] : dueTriggers(resolved, previous && copyConfig(previous)).causes;
    return {
      started: causes.length > 0,
      config: causes.length > 0 ? withNextVersion(resolved, causes) : given,
      causes,
    };
  });
}
