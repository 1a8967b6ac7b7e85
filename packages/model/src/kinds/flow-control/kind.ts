import { kindRules } from "../../catalog/kind.js";
import { getIn, getOwn, type JsonObject } from "../../object/json.js";
import type { KubeObject, StringMap } from "../../object/object.js";
import type { Check } from "../../validation/check.js";
import { dnsSubdomainProblem } from "../../validation/names.js";

type Subject = JsonObject & { kind: string };
type Rule = {
  subjects?: Subject[];
  resourceRules?: {
    verbs?: string[];
    apiGroups?: string[];
    resources?: string[];
    namespaces?: string[];
    clusterScope?: boolean;
  }[];
  nonResourceRules?: { verbs?: string[]; nonResourceURLs?: string[] }[];
};
type FlowSpec = {
  matchingPrecedence: number;
  priorityLevelConfiguration: { name: string };
  distinguisherMethod?: { type: string };
  rules?: Rule[];
};
type Shares = { nominalConcurrencyShares: number; lendablePercent: number; borrowingLimitPercent?: number };
type Response = { type: string; queuing?: { queues: number; handSize: number; queueLengthLimit: number } };
type LevelSpec = { type: string; exempt?: Shares; limited?: Shares & { limitResponse: Response } };

const API_VERSION = "flowcontrol.apiserver.k8s.io/v1";
const VERBS = ["*", "create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];
const SUBJECT_FIELDS: StringMap = { Group: "group", ServiceAccount: "serviceAccount", User: "user" };

export const flowSchema = kindRules<KubeObject & { spec: FlowSpec }>({
  apiVersion: API_VERSION,
  kind: "FlowSchema",
  hasGeneration: true,
  types: { "flowcontrol.FlowSchemaSpec": { defaults: { matchingPrecedence: 1000 } } },

  validate({ spec }, root) {
    const check = root.at("spec");
    check.between("matchingPrecedence", spec.matchingPrecedence, 1, 10_000);
    check
      .at("priorityLevelConfiguration")
      .requiredText("name", spec.priorityLevelConfiguration.name, dnsSubdomainProblem);
    check.at("distinguisherMethod").oneOf("type", spec.distinguisherMethod?.type, ["ByNamespace", "ByUser"]);
    check.each("rules", spec.rules, validateRule);
  },
});

export const priorityLevelConfiguration = kindRules<KubeObject & { spec: LevelSpec }>({
  apiVersion: API_VERSION,
  kind: "PriorityLevelConfiguration",
  hasGeneration: true,
  types: {
    "flowcontrol.PriorityLevelConfigurationSpec": { oneOf: ["exempt", "limited"] },
    "flowcontrol.ExemptPriorityLevelConfiguration": { defaults: { nominalConcurrencyShares: 0, lendablePercent: 0 } },
    "flowcontrol.LimitedPriorityLevelConfiguration": { defaults: { nominalConcurrencyShares: 30, lendablePercent: 0 } },
    "flowcontrol.LimitResponse": { onlyWhen: { queuing: ({ type }) => type === "Queue" } },
    "flowcontrol.QueuingConfiguration": { defaults: { handSize: 8, queues: 64, queueLengthLimit: 50 } },
  },

  validate({ metadata, spec }, root) {
    const check = root.at("spec");
    check.oneOf("type", spec.type, ["Exempt", "Limited"]);
    if ((spec.type === "Exempt") !== (metadata.name === "exempt"))
      check.at("type").fail("must be Exempt exactly when the name is exempt");
    if (spec.type !== "Limited") return;
    check.required("limited", spec.limited);
    if (spec.exempt) check.at("exempt").forbidden("may not be set when the type is Limited");
    if (!spec.limited) return;
    const limited = check.at("limited");
    limited.atLeast("nominalConcurrencyShares", spec.limited.nominalConcurrencyShares, 0);
    limited.atLeast("borrowingLimitPercent", spec.limited.borrowingLimitPercent, 0);
    limited.between("lendablePercent", spec.limited.lendablePercent, 0, 100);
    validateResponse(spec.limited.limitResponse, limited.at("limitResponse"));
  },
});

function validateRule({ subjects, resourceRules, nonResourceRules }: Rule, check: Check): void {
  check.required("subjects", subjects);
  check.each("subjects", subjects, (subject, at) => {
    at.oneOf("kind", subject.kind, Object.keys(SUBJECT_FIELDS));
    const field = getOwn(SUBJECT_FIELDS, subject.kind);
    if (field && subject[field]) at.at(field).required("name", getIn(subject, [field, "name"]));
    else if (field) at.at(field).missing();
  });
  if (!resourceRules && !nonResourceRules) check.missing("must have resourceRules or nonResourceRules");
  check.each("resourceRules", resourceRules, (rule, at) => {
    for (const field of ["verbs", "apiGroups", "resources"] as const) at.required(field, rule[field]);
    at.oneOf(
      "verbs",
      rule.verbs?.find((verb) => !VERBS.includes(verb)),
      VERBS,
    );
    if (!rule.clusterScope) at.required("namespaces", rule.namespaces);
  });
  check.each("nonResourceRules", nonResourceRules, (rule, at) => {
    for (const field of ["verbs", "nonResourceURLs"] as const) at.required(field, rule[field]);
  });
}

function validateResponse({ type, queuing }: Response, check: Check): void {
  check.oneOf("type", type, ["Queue", "Reject"]);
  if (type === "Reject" && queuing) check.at("queuing").forbidden("may not be set when the type is Reject");
  if (type !== "Queue") return;
  check.required("queuing", queuing);
  if (!queuing) return;
  for (const field of ["queues", "queueLengthLimit"] as const) check.at("queuing").atLeast(field, queuing[field], 1);
  check.at("queuing").between("handSize", queuing.handSize, 1, queuing.queues);
}
