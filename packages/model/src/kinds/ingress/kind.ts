import { kindRules } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import type { Check } from "../../validation/check.js";
import { dnsSubdomainProblem, portProblem } from "../../validation/names.js";

type Backend = { service?: { name: string; port?: { name?: string; number?: number } }; resource?: object };
type Rule = { host?: string; http?: { paths?: { path?: string; pathType?: string; backend: Backend }[] } };
type Ingress = KubeObject & {
  spec: { ingressClassName?: string; defaultBackend?: Backend; rules?: Rule[]; tls?: { hosts?: string[] }[] };
};

export const ingress = kindRules<Ingress>({
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  hasGeneration: true,
  types: { "networking.IngressBackend": { oneOf: ["service", "resource"], essential: ["service", "resource"] } },

  carryOver(next, live, { setByCluster }) {
    if (setByCluster(["spec", "ingressClassName"])) next.spec.ingressClassName ??= live.spec.ingressClassName;
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    if (!spec.defaultBackend && !spec.rules) check.fail("must have rules or a defaultBackend");
    if (spec.defaultBackend) validateBackend(spec.defaultBackend, check.at("defaultBackend"));
    check.each("rules", spec.rules, validateRule);
    check.each("tls", spec.tls, ({ hosts }, tls) => tls.each("hosts", hosts, (host, at) => at.fail(hostProblem(host))));
  },
});

const hostProblem = (host: string): string | undefined => dnsSubdomainProblem(host.replace(/^\*\./, ""));

function validateRule({ host, http }: Rule, check: Check): void {
  check.text("host", host, hostProblem);
  if (http) check.at("http").required("paths", http.paths);
  check.at("http").each("paths", http?.paths, ({ path, pathType, backend }, at) => {
    at.required("pathType", pathType);
    at.oneOf("pathType", pathType, ["Exact", "Prefix", "ImplementationSpecific"]);
    if ((path || pathType !== "ImplementationSpecific") && !path?.startsWith("/"))
      at.at("path").fail("must start with '/'");
    validateBackend(backend, at.at("backend"));
  });
}

function validateBackend({ service, resource }: Backend, check: Check): void {
  if (!service === !resource) check.fail("must have exactly one of service and resource");
  if (!service) return;
  check.at("service").required("name", service.name);
  const { name, number } = service.port ?? {};
  if (!name && !number) check.missing("must give its service's port, by name or number");
  else if (name && number) check.fail("must give its service's port by only one of name and number");
  else check.at("service", "port", name ? "name" : "number").fail(portProblem(name ?? number ?? 0));
}
