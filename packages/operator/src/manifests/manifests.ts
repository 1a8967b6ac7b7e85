import { clone, OptionChecker, dnsLabelProblem, type KubeObject } from "@deploywright/model";
import { checkNamespaces, type Parts } from "../parts.js";
import { webhooksOf } from "../webhooks/paths.js";
import { deploymentFor } from "./deployment.js";
import { installationName, rbacFor } from "./rbac.js";
import {
  admissionConfigurations,
  crdWithConversion,
  routeTo,
  serviceAndCertificate,
  type WebhookAddress,
  webhookName,
} from "./webhooks.js";

/** What an operator's `manifests` takes. */
export type ManifestOptions = {
  /** Where the operator runs. It must exist. */
  readonly namespace: string;
  /** An image whose entry point calls `main()`, as a numeric user other than root. */
  readonly image: string;
  /** The only namespaces to watch, and to have rights in. Default: those of the definition, else all. */
  readonly namespaces?: readonly string[] | undefined;
  /** Default: 2 where there are webhooks, as writes wait for them, else 1. */
  readonly replicas?: number | undefined;
  /** For an operator outside the cluster. There is then no Service or Certificate, and by default no replica. */
  readonly webhooks?: WebhookAddress | undefined;
};

/** All that installs an operator, in an order that `kubectl apply` can follow. */
export function manifestsOf(
  { name, kinds, controllers, catalog, namespaces }: Parts,
  options: ManifestOptions,
): KubeObject[] {
  checkOptions(options);
  const { namespace, image, namespaces: watched = namespaces, webhooks: address } = options;
  const account = { name, namespace };
  const route = routeTo(account, address);
  const types = address ? [] : kinds.flatMap(webhooksOf);
  const serves = types.length > 0;
  const usualReplicas = serves ? 2 : 1;
  const { replicas = address ? 0 : usualReplicas } = options;
  const certificate = serves ? webhookName(name) : undefined;
  return clone([
    ...kinds.map((kind) => crdWithConversion(kind, route)),
    { apiVersion: "v1", kind: "ServiceAccount", metadata: account },
    ...rbacFor(account, controllers, watched, catalog),
    deploymentFor({ ...account, image, replicas, watched, certificate, converts: types.includes("convert") }),
    ...(serves ? serviceAndCertificate(account) : []),
    ...admissionConfigurations(installationName(account), kinds, route, watched),
  ]);
}

function checkOptions(options: ManifestOptions): void {
  const check = new OptionChecker("manifests:", "Invalid");
  for (const field of ["namespace", "image"] as const)
    if (typeof options?.[field] !== "string" || options[field] === "") throw check.error(field, "is required");
  const problem = dnsLabelProblem(options.namespace);
  if (problem) throw check.error("namespace", problem);
  checkNamespaces(options.namespaces, "manifests");
  const { replicas = 1, webhooks } = options;
  if (!Number.isInteger(replicas) || replicas < 0) throw check.error("replicas", "must be a whole number, 0 or more");
  if (webhooks && !(webhooks.url?.startsWith("https://") && webhooks.ca))
    throw check.error("webhooks", "needs an https url and a ca");
}
