import { type KindRules, kindRules, STAGES } from "../../catalog/kind.js";
import { equal } from "../../object/equal.js";
import type { KubeObject } from "../../object/object.js";
import { pathSegmentProblem } from "../../validation/names.js";

type Rule = { verbs?: string[]; apiGroups?: string[]; resources?: string[]; nonResourceURLs?: string[] };
type Role = KubeObject & { rules?: Rule[]; aggregationRule?: object };
type Binding = KubeObject & {
  roleRef: { apiGroup?: string; kind: string; name: string };
  subjects?: { apiGroup?: string; kind: string; name: string; namespace?: string }[];
};

const GROUP = "rbac.authorization.k8s.io";
const COMMON = { apiVersion: `${GROUP}/v1`, nameProblem: pathSegmentProblem };

function roleRules(kind: "Role" | "ClusterRole"): KindRules {
  return kindRules<Role>({
    ...COMMON,
    kind,
    stage: STAGES.policy,

    // The controller manager writes an aggregated role's rules.
    afterRead(role) {
      if (role.aggregationRule && role.rules?.length === 0) delete role.rules;
    },
    carryOver(next, live) {
      if (next.aggregationRule && live.rules) next.rules = live.rules;
    },

    validate(role, check) {
      check.each("rules", role.rules, (rule, at) => {
        at.required("verbs", rule.verbs);
        if (!rule.nonResourceURLs) {
          at.required("apiGroups", rule.apiGroups);
          at.required("resources", rule.resources);
        } else if (kind === "Role" || rule.apiGroups || rule.resources) {
          at.at("nonResourceURLs").fail("may stand only in a ClusterRole's rule that names no resources");
        }
      });
    },
  });
}

function bindingRules(kind: "RoleBinding" | "ClusterRoleBinding"): KindRules {
  const clusterWide = kind === "ClusterRoleBinding";
  return kindRules<Binding>({
    ...COMMON,
    kind,
    stage: STAGES.configuration,
    types: {
      "rbac.RoleRef": { defaults: { apiGroup: GROUP } },
      "rbac.Subject": {
        defaults: { apiGroup: (subject) => (subject.kind === "User" || subject.kind === "Group" ? GROUP : undefined) },
      },
    },

    validate({ roleRef, subjects }, check) {
      check.at("roleRef").oneOf("apiGroup", roleRef.apiGroup || undefined, [GROUP]);
      check.at("roleRef").oneOf("kind", roleRef.kind, clusterWide ? ["ClusterRole"] : ["Role", "ClusterRole"]);
      check.at("roleRef").required("name", roleRef.name);
      check.each("subjects", subjects, (subject, at) => {
        at.required("name", subject.name);
        at.oneOf("kind", subject.kind, ["ServiceAccount", "User", "Group"]);
        if (subject.kind !== "ServiceAccount") at.oneOf("apiGroup", subject.apiGroup || undefined, [GROUP]);
        else if (subject.apiGroup)
          at.at("apiGroup").report("FieldValueNotSupported", "must be empty for a ServiceAccount");
        if (clusterWide && subject.kind === "ServiceAccount") at.required("namespace", subject.namespace);
      });
    },

    validateUpdate(next, current, check) {
      if (!equal(next.roleRef, current.roleRef)) check.at("roleRef").immutable();
    },
  });
}

export const role = roleRules("Role");
export const clusterRole = roleRules("ClusterRole");
export const roleBinding = bindingRules("RoleBinding");
export const clusterRoleBinding = bindingRules("ClusterRoleBinding");
