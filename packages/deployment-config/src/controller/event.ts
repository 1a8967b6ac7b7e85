import { nextEventObject } from "@deploywright/core";
import { DEPLOYMENT_CONFIG, type DeploymentConfig, type KubeObject } from "@deploywright/model";
import type { RolloutEvent } from "./action.js";

/** The v1 Event of an `event` action. Its name comes from its content, so creating it twice says it once. */
export function rolloutEventFor(config: DeploymentConfig, event: RolloutEvent, now: Date | number): KubeObject {
  const { name, namespace, uid } = config.metadata;
  const about = { ...DEPLOYMENT_CONFIG, namespace, name, uid };
  return nextEventObject(
    { ...event, about, component: "deploywright", count: 1, combined: false },
    undefined,
    Number(now),
  );
}
