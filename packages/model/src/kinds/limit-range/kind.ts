import { kindRules, STAGES } from "../../catalog/kind.js";
import { getOwn } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";
import { readQuantity } from "../../quantity/quantity.js";
import { typeRules } from "../../schema/schema.js";
import type { Check } from "../../validation/check.js";
import type { ResourceList } from "../pod-template/pod.js";

type Bound = "min" | "defaultRequest" | "default" | "max";
type Limit = { type: string; maxLimitRequestRatio?: ResourceList } & { [bound in Bound]?: ResourceList };

/** None may be above a later one. */
const ASCENDING: readonly Bound[] = ["min", "defaultRequest", "default", "max"];
const TYPES = ["Pod", "Container", "PersistentVolumeClaim"];

export const limitRange = kindRules<KubeObject & { spec: { limits?: Limit[] } }>({
  apiVersion: "v1",
  kind: "LimitRange",
  stage: STAGES.policy,
  types: {
    LimitRangeItem: typeRules<Limit>({
      beforeDefaults(limit) {
        if (limit.type !== "Container") return;
        if (limit.max) limit.default = { ...limit.max, ...limit.default };
        if (limit.min || limit.default)
          limit.defaultRequest = { ...limit.min, ...limit.default, ...limit.defaultRequest };
      },
    }),
  },

  validate({ spec }, root) {
    const types = new Set<string>();
    root.at("spec").each("limits", spec.limits, (limit, check) => {
      if (!limit.type.includes("/") && !TYPES.includes(limit.type))
        check.at("type").fail(`must be one of ${TYPES.join(", ")}, or have a domain`);
      check.unique("type", limit.type, types);
      for (const field of ["default", "defaultRequest"] as const)
        if (limit.type === "Pod" && limit[field]) check.at(field).forbidden("may not be set for the type Pod");
      if (limit.type === "PersistentVolumeClaim" && !limit.min?.storage && !limit.max?.storage)
        check.at("limits").missing("must bound storage by min or max");
      validateOrder(limit, check);
    });
  },
});

function validateOrder(limit: Limit, check: Check): void {
  for (const [index, lower] of ASCENDING.entries()) {
    for (const [name, amount] of Object.entries(limit[lower] ?? {})) {
      const isBelow = (bound: Bound): boolean =>
        readQuantity(getOwn(limit[bound], name) ?? amount).nanos < readQuantity(amount).nanos;
      const exceeded = ASCENDING.slice(index + 1).find(isBelow);
      if (exceeded) check.at(lower, name).fail(`may not be above ${exceeded}`);
    }
  }
}
