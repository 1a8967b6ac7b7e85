import { type KindRules, kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import type { Check } from "../../validation/check.js";
import { dnsSubdomainProblem } from "../../validation/names.js";
import {
  CLIENT_CONFIG,
  type ClientConfig,
  dropPlaceholderBundle,
  SERVICE_REFERENCE,
  validateClientConfig,
  validateReviewVersions,
} from "./client-config.js";
import {
  ADMISSION_VERSION,
  FAILURE_POLICIES,
  MATCHING_DEFAULTS,
  type NamedExpression,
  REQUEST_RULE,
  type RequestRule,
  type Selectors,
  validateMatchConditions,
  validateRequestRule,
  validateSelectors,
} from "./matching.js";

type Webhook = Selectors & {
  name: string;
  clientConfig: ClientConfig;
  admissionReviewVersions?: string[];
  failurePolicy?: string;
  sideEffects?: string;
  reinvocationPolicy?: string;
  timeoutSeconds?: number;
  rules?: RequestRule[];
  matchConditions?: NamedExpression[];
};
type Configuration = KubeObject & { webhooks?: Webhook[] };

export function webhookRules(sort: "Mutating" | "Validating"): KindRules {
  const type = `admission.${sort}Webhook`;
  const defaults = { ...MATCHING_DEFAULTS, failurePolicy: "Fail", timeoutSeconds: 10 };
  return kindRules<Configuration>({
    apiVersion: ADMISSION_VERSION,
    kind: `${sort}WebhookConfiguration`,
    stage: STAGES.interceptors,
    hasGeneration: true,
    types: {
      [type]: { defaults: sort === "Mutating" ? { ...defaults, reinvocationPolicy: "Never" } : defaults },
      "admission.RuleWithOperations": REQUEST_RULE,
      "admission.ServiceReference": SERVICE_REFERENCE,
      "admission.WebhookClientConfig": CLIENT_CONFIG,
    },
    // Managed clusters append terms that spare their own namespaces and pods.
    sharedFields: {
      [type]: { namespaceSelector: "meta.LabelSelector pointer", objectSelector: "meta.LabelSelector pointer" },
      "meta.LabelSelector": { matchExpressions: "[]meta.LabelSelectorRequirement keys=key,operator atomicItems" },
    },

    beforeMerge(declared, live) {
      for (const { name, clientConfig } of declared.webhooks ?? [])
        dropPlaceholderBundle(clientConfig, live.webhooks?.find((other) => other.name === name)?.clientConfig);
    },

    validate({ webhooks }, check, previous) {
      const names = new Set<string>();
      check.each("webhooks", webhooks, (webhook, at) => {
        validateWebhook(webhook, at);
        // One that was made through v1beta1 may go on breaking these rules.
        if (previous?.webhooks?.some(({ sideEffects }) => sideEffects === "Unknown" || sideEffects === "Some")) return;
        at.unique("name", webhook.name, names);
        at.requiredOneOf("sideEffects", webhook.sideEffects, ["None", "NoneOnDryRun"]);
      });
    },
  });
}

function validateWebhook(webhook: Webhook, check: Check): void {
  check.requiredText(
    "name",
    webhook.name,
    (name) =>
      dnsSubdomainProblem(name) ??
      (name.split(".").length < 3 ? "must have at least three segments, as in check.example.com" : undefined),
  );
  check.each("rules", webhook.rules, validateRequestRule);
  check.oneOf("failurePolicy", webhook.failurePolicy, FAILURE_POLICIES);
  check.oneOf("reinvocationPolicy", webhook.reinvocationPolicy, ["IfNeeded", "Never"]);
  check.between("timeoutSeconds", webhook.timeoutSeconds, 1, 30);
  validateSelectors(webhook, check);
  validateClientConfig(webhook.clientConfig, check.at("clientConfig"));
  validateMatchConditions(webhook.matchConditions, check);
  validateReviewVersions("admissionReviewVersions", webhook.admissionReviewVersions, check);
}
