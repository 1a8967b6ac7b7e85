import { kindRules, STAGES } from "../../catalog/kind.js";
import { POD_TYPES } from "../pod-template/defaults.js";
import {
  isNoPods,
  keepSelector,
  ROLLING_STRATEGY,
  SPEC_TEMPLATE,
  STUCK_ROLLOUT,
  validateIntOrPercent,
  validateWorkload,
} from "../workload/rules.js";
import type { Deployment } from "../workload/workload.js";

export const deployment = kindRules<Deployment>({
  apiVersion: "apps/v1",
  kind: "Deployment",
  stage: STAGES.workloads,
  hasGeneration: true,
  templatePath: SPEC_TEMPLATE,
  types: {
    ...POD_TYPES,
    "apps.DeploymentSpec": { defaults: { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 } },
    "apps.DeploymentStrategy": ROLLING_STRATEGY,
    "apps.RollingUpdateDeployment": { defaults: { maxUnavailable: "25%", maxSurge: "25%" } },
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    validateWorkload(spec, check);
    check.atLeast("revisionHistoryLimit", spec.revisionHistoryLimit, 0);
    const { type, rollingUpdate } = spec.strategy ?? {};
    check.at("strategy").oneOf("type", type, ["RollingUpdate", "Recreate"]);
    const rolling = check.at("strategy", "rollingUpdate");
    if (type === "Recreate" && rollingUpdate) rolling.forbidden("may not be set when the type is Recreate");
    validateIntOrPercent("maxUnavailable", rollingUpdate?.maxUnavailable, rolling, 100);
    validateIntOrPercent("maxSurge", rollingUpdate?.maxSurge, rolling);
    if (isNoPods(rollingUpdate?.maxUnavailable) && isNoPods(rollingUpdate?.maxSurge))
      rolling.at("maxUnavailable").fail(STUCK_ROLLOUT);
    if ((spec.progressDeadlineSeconds ?? Infinity) <= (spec.minReadySeconds ?? 0)) {
      check.at("progressDeadlineSeconds").fail("must be greater than minReadySeconds");
    }
  },

  validateUpdate: keepSelector,
});
