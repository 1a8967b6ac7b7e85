import type { KubeObject, StringMap } from "@deploywright/model";
import type { KindDetails } from "../kind/define-kind.js";
import { webhookPath, webhooksOf, type WebhookType } from "../webhooks/paths.js";
import { podLabels } from "./deployment.js";
import type { Account } from "./rbac.js";

/** Where the API server reaches an operator that runs outside the cluster. */
export type WebhookAddress = {
  /** Such as `https://127.0.0.1:9443`. */
  readonly url: string;
  /** The authority of the operator's certificate, as PEM text. */
  readonly ca: string;
};

/** How the server finds the webhooks, and whom it trusts. */
export type WebhookRoute = { clientConfig(this: void, path: string): object; readonly annotations?: StringMap };

export const webhookName = (operator: string): string => `${operator}-webhooks`;

export function routeTo({ name, namespace }: Account, address: WebhookAddress | undefined): WebhookRoute {
  if (address) {
    const caBundle = Buffer.from(address.ca).toString("base64");
    return { clientConfig: (path) => ({ url: address.url.replace(/\/$/, "") + path, caBundle }) };
  }
  return {
    clientConfig: (path) => ({ service: { namespace, name: webhookName(name), path, port: 443 } }),
    annotations: { "cert-manager.io/inject-ca-from": `${namespace}/${webhookName(name)}` },
  };
}

/** A kind's CRD, with its conversion webhook if it has one. */
export function crdWithConversion(kind: KindDetails, { clientConfig, annotations }: WebhookRoute): KubeObject {
  const { crd } = kind;
  if (!webhooksOf(kind).includes("convert")) return crd;
  const webhook = { conversionReviewVersions: ["v1"], clientConfig: clientConfig(webhookPath("convert", kind)) };
  const metadata = annotations ? { ...crd.metadata, annotations } : crd.metadata;
  return { ...crd, metadata, spec: { ...crd.spec, conversion: { strategy: "Webhook", webhook } } };
}

/** The configurations for the kinds' `mutate` and `validate`. */
export function admissionConfigurations(
  name: string,
  kinds: readonly KindDetails[],
  { clientConfig, annotations }: WebhookRoute,
  watched: readonly string[] | undefined,
): KubeObject[] {
  const inWatched = { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "In", values: watched }] };
  const webhookFor = (type: WebhookType, kind: KindDetails) => ({
    name: `${type}.${kind.crd.metadata.name}`,
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    failurePolicy: "Fail",
    // The server converts a write at an older version first, so the functions see only the current one.
    matchPolicy: "Equivalent",
    clientConfig: clientConfig(webhookPath(type, kind)),
    ...(watched ? { namespaceSelector: inWatched } : {}),
    rules: [
      {
        operations: ["CREATE", "UPDATE"],
        apiGroups: [kind.options.group],
        apiVersions: [kind.options.version],
        resources: [kind.crd.spec.names.plural],
      },
    ],
  });
  const configuration = (type: WebhookType, kind: string): KubeObject[] => {
    const webhooks = kinds.filter((each) => webhooksOf(each).includes(type)).map((each) => webhookFor(type, each));
    const metadata = annotations ? { name, annotations } : { name };
    return webhooks.length === 0 ? [] : [{ apiVersion: "admissionregistration.k8s.io/v1", kind, metadata, webhooks }];
  };
  return [
    ...configuration("mutate", "MutatingWebhookConfiguration"),
    ...configuration("validate", "ValidatingWebhookConfiguration"),
  ];
}

/** The Service in front of the pods, and the certificate that cert-manager keeps for it. */
export function serviceAndCertificate({ name: operator, namespace }: Account): KubeObject[] {
  const name = webhookName(operator);
  const metadata = { name, namespace };
  const service = { selector: podLabels(operator), ports: [{ name: "https", port: 443, targetPort: "webhooks" }] };
  const certificate = { secretName: name, dnsNames: [`${name}.${namespace}.svc`], issuerRef: { kind: "Issuer", name } };
  return [
    { apiVersion: "v1", kind: "Service", metadata, spec: service },
    { apiVersion: "cert-manager.io/v1", kind: "Issuer", metadata, spec: { selfSigned: {} } },
    { apiVersion: "cert-manager.io/v1", kind: "Certificate", metadata, spec: certificate },
  ];
}
