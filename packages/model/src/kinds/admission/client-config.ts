// How the server reaches a webhook, or an aggregated server.
import type { TypeRules } from "../../schema/schema.js";
import type { Check } from "../../validation/check.js";
import { identifierProblem } from "../../validation/names.js";

export type ServiceReference = { name?: string; namespace?: string; path?: string; port?: number };
export type ClientConfig = { url?: string; service?: ServiceReference; caBundle?: string };

export const SERVICE_REFERENCE: TypeRules = { defaults: { port: 443 } };
export const CLIENT_CONFIG: TypeRules = { oneOf: ["url", "service"], essential: ["url", "service"] };

/** Nothing, or a newline in base64. Manifests write them where an injector is to supply the bundle. */
const PLACEHOLDERS: readonly unknown[] = ["", "Cg=="];

/** Takes a placeholder out of what is declared, in place, once there is something else in its place. */
export function dropPlaceholderBundle(declared: ClientConfig | undefined, live: ClientConfig | undefined): void {
  if (declared && PLACEHOLDERS.includes(declared.caBundle) && declared.caBundle !== live?.caBundle)
    delete declared.caBundle;
}

export function validateClientConfig({ url, service }: ClientConfig, check: Check): void {
  if ((url === undefined) === (service === undefined)) check.missing("must have exactly one of url and service");
  else if (service) validateServiceReference(service, check.at("service"));
  else if (!/^https:\/\/[^/?#@]+(?:\/[^?#]*)?\??#?$/i.test(url ?? ""))
    check.at("url").fail("must be an https URL without a user, a query or a fragment");
}

export function validateServiceReference({ name, namespace, path, port }: ServiceReference, check: Check): void {
  check.required("name", name);
  check.required("namespace", namespace);
  check.between("port", port, 1, 65535);
  if (path && !path.startsWith("/")) check.at("path").fail("must start with '/'");
}

/** The versions of a review that a webhook understands. */
export function validateReviewVersions(field: string, versions: string[] | undefined, check: Check): void {
  check.required(field, versions);
  const seen = new Set<string>();
  check.each(field, versions, (version, at) => {
    at.fail(seen.has(version) ? "is listed twice" : identifierProblem(version));
    seen.add(version);
  });
  if (versions && !versions.includes("v1") && !versions.includes("v1beta1"))
    check.at(field).fail("must include v1 or v1beta1");
}
