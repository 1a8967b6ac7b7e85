import { kindRules, STAGES } from "../../catalog/kind.js";
import { checkDefinition } from "../../crd/definition.js";
import { quote } from "../../error/printable.js";
import { equal } from "../../object/equal.js";
import type { Condition, KubeObject } from "../../object/object.js";
import { type TypeRules, typeRules } from "../../schema/schema.js";
import type { Check } from "../../validation/check.js";
import { immutableAt } from "../../validation/immutable.js";
import {
  CLIENT_CONFIG,
  type ClientConfig,
  dropPlaceholderBundle,
  SERVICE_REFERENCE,
  validateClientConfig,
  validateReviewVersions,
} from "../admission/client-config.js";

type Names = { kind: string; plural: string };
type Version = {
  name: string;
  storage: boolean;
  additionalPrinterColumns?: { name: string; type: string; jsonPath: string }[];
};
type Conversion = { strategy: string; webhook?: { clientConfig?: ClientConfig; conversionReviewVersions?: string[] } };
type Definition = KubeObject & {
  spec: { group: string; names: Names; versions?: Version[]; conversion?: Conversion };
  status?: { conditions?: Condition[]; storedVersions?: string[] };
};

const APPROVAL = "api-approved.kubernetes.io";
const PROTECTED_GROUP = /(?:^|\.)(?:k8s|kubernetes)\.io$/;
const SCHEMA_OR_BOOLEAN: TypeRules = { orBoolean: true };
const keepNames = immutableAt("spec.group", "spec.names.plural");
const keepOnceEstablished = immutableAt("spec.scope", "spec.names.kind");

export const customResourceDefinition = kindRules<Definition>({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  stage: STAGES.scopes,
  holdsObjects: true,
  hasGeneration: true,
  // Deleting it deletes every object of its kind.
  neverRecreate: true,
  types: {
    "apiextensions.CustomResourceDefinitionSpec": { defaults: { conversion: { strategy: "None" } } },
    "apiextensions.CustomResourceDefinitionSpec.names": typeRules<Partial<Names>>({
      defaults: { singular: ({ kind }) => kind?.toLowerCase(), listKind: ({ kind }) => kind && `${kind}List` },
    }),
    "apiextensions.CustomResourceConversion": {
      beforeDefaults(conversion) {
        if (equal(conversion.webhook, {})) delete conversion.webhook;
      },
      onlyWhen: { webhook: ({ strategy }) => strategy === "Webhook" },
    },
    "apiextensions.WebhookClientConfig": CLIENT_CONFIG,
    "apiextensions.ServiceReference": SERVICE_REFERENCE,
    "apiextensions.JSONSchemaProps.additionalItems": SCHEMA_OR_BOOLEAN,
    "apiextensions.JSONSchemaProps.additionalProperties": SCHEMA_OR_BOOLEAN,
  },

  beforeMerge: (declared, live) =>
    dropPlaceholderBundle(
      declared.spec?.conversion?.webhook?.clientConfig,
      live.spec.conversion?.webhook?.clientConfig,
    ),

  validate(definition, root, previous) {
    checkDefinition(definition, root);
    const { metadata, spec } = definition;
    if (!previous && PROTECTED_GROUP.test(spec.group) && !metadata.annotations?.[APPROVAL])
      root.at("metadata", "annotations", APPROVAL).missing("is required in a group of Kubernetes' own");
    root.at("spec").each("versions", spec.versions, (version, at) =>
      at.each("additionalPrinterColumns", version.additionalPrinterColumns, ({ name, type, jsonPath }, column) => {
        column.required("name", name);
        column.requiredOneOf("type", type, ["boolean", "date", "integer", "number", "string"]);
        column.requiredText("jsonPath", jsonPath, (path) =>
          path.startsWith(".") ? undefined : "must start with a dot",
        );
      }),
    );
    if (spec.conversion) validateConversion(spec.conversion, root.at("spec", "conversion"));
  },

  validateUpdate(next, current, check, schema) {
    keepNames(next, current, check, schema);
    // A host that reports no conditions may well have established it.
    const conditions = current.status?.conditions;
    if (conditions?.some(({ type, status }) => type === "Established" && status === "True") ?? true)
      keepOnceEstablished(next, current, check, schema);
    const stored =
      current.status?.storedVersions ?? current.spec.versions?.filter(({ storage }) => storage).map(({ name }) => name);
    for (const [index, name] of (stored ?? []).entries()) {
      if (next.spec.versions?.some((version) => version.name === name)) continue;
      check
        .at("spec", "versions")
        .immutable(
          `status.storedVersions[${index}]`,
          `must keep ${quote(name)} until it has left status.storedVersions`,
        );
    }
  },
});

function validateConversion({ strategy, webhook }: Conversion, check: Check): void {
  check.requiredOneOf("strategy", strategy, ["None", "Webhook"]);
  const { clientConfig, conversionReviewVersions } = webhook ?? {};
  const at = check.at("webhook");
  if (strategy !== "Webhook") {
    if (clientConfig || conversionReviewVersions)
      at.forbidden("may be set only when the strategy is Webhook", "spec.conversion.webhookClientConfig");
    return;
  }
  if (clientConfig) validateClientConfig(clientConfig, at.at("clientConfig"));
  else at.at("clientConfig").missing(undefined, "spec.conversion.webhookClientConfig");
  validateReviewVersions("conversionReviewVersions", conversionReviewVersions, at);
}
