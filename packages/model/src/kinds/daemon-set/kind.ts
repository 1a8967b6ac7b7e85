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
import type { DaemonSet } from "../workload/workload.js";

/** The server counts a DaemonSet's templates in this annotation, whatever a client sends. */
export const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

export const daemonSet = kindRules<DaemonSet>({
  apiVersion: "apps/v1",
  kind: "DaemonSet",
  stage: STAGES.workloads,
  hasGeneration: true,
  templatePath: SPEC_TEMPLATE,
  types: {
    ...POD_TYPES,
    "apps.DaemonSetSpec": { defaults: { revisionHistoryLimit: 10 } },
    "apps.DaemonSetUpdateStrategy": ROLLING_STRATEGY,
    "apps.RollingUpdateDaemonSet": { defaults: { maxUnavailable: 1, maxSurge: 0 } },
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    validateWorkload(spec, check);
    check.atLeast("revisionHistoryLimit", spec.revisionHistoryLimit, 0);
    const { type, rollingUpdate: { maxUnavailable, maxSurge } = {} } = spec.updateStrategy ?? {};
    check.at("updateStrategy").oneOf("type", type, ["RollingUpdate", "OnDelete"]);
    if (type !== "RollingUpdate") return;
    const rolling = check.at("updateStrategy", "rollingUpdate");
    validateIntOrPercent("maxUnavailable", maxUnavailable, rolling, 100);
    validateIntOrPercent("maxSurge", maxSurge, rolling, 100);
    if (isNoPods(maxUnavailable) && isNoPods(maxSurge)) rolling.at("maxUnavailable").fail(STUCK_ROLLOUT);
    if (!isNoPods(maxUnavailable) && !isNoPods(maxSurge))
      rolling.at("maxSurge").fail("may be set only when maxUnavailable is 0");
  },

  validateUpdate: keepSelector,
});
