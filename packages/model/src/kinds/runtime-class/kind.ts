import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject, StringMap } from "../../object/object.js";
import { immutableAt } from "../../validation/immutable.js";
import { validateLabels } from "../../validation/metadata.js";
import { dnsLabelProblem } from "../../validation/names.js";
import type { ResourceList } from "../pod-template/pod.js";
import { type Toleration, validateToleration } from "../pod-template/scheduling.js";
import { validateAmounts } from "../pod-template/validate-container.js";

type RuntimeClass = KubeObject & {
  handler: string;
  overhead?: { podFixed?: ResourceList };
  scheduling?: { nodeSelector?: StringMap; tolerations?: Toleration[] };
};

export const runtimeClass = kindRules<RuntimeClass>({
  apiVersion: "node.k8s.io/v1",
  kind: "RuntimeClass",
  stage: STAGES.policy,

  validate({ handler, overhead, scheduling }, check) {
    check.text("handler", handler, dnsLabelProblem);
    validateAmounts(overhead?.podFixed, check.at("overhead", "podFixed"));
    validateLabels(scheduling?.nodeSelector, check.at("scheduling", "nodeSelector"));
    check.at("scheduling").each("tolerations", scheduling?.tolerations, validateToleration);
    check.at("scheduling").distinct(
      "tolerations",
      scheduling?.tolerations?.map(({ key, operator, value, effect }) => [key, operator, value, effect].join(" ")),
    );
  },

  validateUpdate: immutableAt("handler"),
});
