import type { ByKind } from "../../catalog/by-kind.js";
import type { ReadinessRule } from "../../catalog/readiness-rule.js";
import { getIn } from "../../object/json.js";
import type { DeploymentConfig } from "./deployment-config.js";
import { judgeDeploymentConfig } from "./pods.js";

export const READINESS: ByKind<ReadinessRule> = {
  "apps.openshift.io/DeploymentConfig"(config) {
    const [state, message] = judgeDeploymentConfig({
      ...(config as DeploymentConfig),
      spec: Object(getIn(config, ["spec"])),
    });
    return { state: state === "complete" ? "ready" : state === "failed" ? "failed" : "progressing", message };
  },
};
