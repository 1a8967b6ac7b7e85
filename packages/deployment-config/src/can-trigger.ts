import {
  type DeploymentCause,
  type DeploymentConfig,
  getIn,
  hasConfigChangeTrigger,
  type ImageChangeParams,
  imageTriggersOf,
  isObject,
  isSameTag,
  latestVersionOf,
  type ObjectInput,
  tagOf,
  unresolvedTags,
} from "@deploywright/model";
import { isSameTemplate } from "./same-template.js";

/** Whether a config's triggers call for a new version. */
export type TriggerDecision = {
  canTrigger: boolean;
  causes: DeploymentCause[];
  /** The tags that have no image yet, as `web:latest` or, from another namespace, `shared/db:15`. While there is one, nothing triggers. */
  waitingFor: string[];
};

/**
 * Whether a config's triggers call for a new version, given the config that its latest deployment was made from.
 * Without `previous`, only version 0 can trigger. It does not look at `paused`, and fills in no pod defaults.
 */
export function canTrigger<C extends ObjectInput, P extends ObjectInput = C>(
  config: C,
  previous?: P | null,
): TriggerDecision {
  const current = viewConfig(config);
  const waitingFor = unresolvedTags(current);
  const causes = waitingFor.length > 0 ? [] : causesOf(current, previous ? viewConfig(previous) : undefined);
  return { canTrigger: causes.length > 0, causes, waitingFor };
}

function causesOf(config: DeploymentConfig, previous: DeploymentConfig | undefined): DeploymentCause[] {
  const isFirst = latestVersionOf(config) === 0;
  if (!isFirst && !previous) return [];
  const before = isFirst ? undefined : previous;

  const imageCauses = imageTriggersOf(config).flatMap((params) => {
    const from = tagOf(params, config);
    const earlier = before && triggerFollowing(from, before, config);
    const fires = params.automatic && (!earlier || hasOtherImage(params, earlier));
    return fires ? [{ type: "ImageChange", imageTrigger: { from } }] : [];
  });
  if (imageCauses.length > 0 || !hasConfigChangeTrigger(config)) return imageCauses;
  return before && isSameTemplate(config.spec.template, before.spec.template) ? [] : [{ type: "ConfigChange" }];
}

/**
 * Whether the first of `previous`'s triggers with the same namespace and name held another image.
 * False if there is none. A namespace that is not stated is `previous`'s own.
 */
export function triggeredByDifferentImage<P extends ObjectInput>(params: ImageChangeParams, previous: P): boolean {
  const before = viewConfig(previous);
  const earlier = params.from ? triggerFollowing(tagOf(params, before), before, before) : undefined;
  return earlier !== undefined && hasOtherImage(params, earlier);
}

function triggerFollowing(tag: ImageChangeParams["from"], previous: DeploymentConfig, fallback: DeploymentConfig) {
  const home = previous.metadata.namespace ? previous : fallback;
  return imageTriggersOf(previous).find((params) => isSameTag(tagOf(params, home), tag));
}

function hasOtherImage(a: ImageChangeParams, b: ImageChangeParams): boolean {
  return (a.lastTriggeredImage ?? "") !== (b.lastTriggeredImage ?? "");
}

/** The parts of a config that triggers read. They are not copied, and a part that is malformed counts as absent. */
function viewConfig(input: ObjectInput): DeploymentConfig {
  const triggers = getIn(input, ["spec", "triggers"]);
  const isTrigger = (trigger: unknown): boolean => {
    const params = getIn(trigger, ["imageChangeParams"]);
    return isObject(trigger) && (params == null || typeof getIn(params, ["from", "name"]) === "string");
  };
  return {
    metadata: { namespace: getIn(input, ["metadata", "namespace"]) },
    spec: {
      template: getIn(input, ["spec", "template"]),
      triggers: Array.isArray(triggers) ? triggers.filter(isTrigger) : undefined,
    },
    status: { latestVersion: getIn(input, ["status", "latestVersion"]) },
  } as DeploymentConfig;
}
