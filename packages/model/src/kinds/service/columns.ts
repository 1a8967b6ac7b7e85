import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, at, type Column, field, labels, listAt, NAME, NONE, text, wide } from "../../catalog/columns.js";
import type { KubeObject } from "../../object/object.js";

/** What a load balancer reports, on a Service or an Ingress. */
export const addressesOf = (object: KubeObject): string[] =>
  listAt<{ ip?: string; hostname?: string }>(object, "status.loadBalancer.ingress")
    .flatMap(({ ip, hostname }) => ip ?? hostname ?? [])
    .sort();

function externalOf(service: KubeObject): string {
  const type = at(service, "spec.type");
  if (type === "ExternalName") return at(service, "spec.externalName") ?? "";
  const stated = listAt(service, "spec.externalIPs");
  return type === "LoadBalancer"
    ? [...addressesOf(service), ...stated].join(",") || "<pending>"
    : stated.join(",") || NONE;
}

function portsOf(service: KubeObject): string {
  const ports = listAt<{ port: number; nodePort?: number; protocol: string }>(service, "spec.ports");
  return (
    ports.map(({ port, nodePort, protocol }) => `${port}${nodePort ? `:${nodePort}` : ""}/${protocol}`).join(",") ||
    NONE
  );
}

export const COLUMNS: ByKind<readonly Column[]> = {
  "/Service": [
    NAME,
    field("Type", "spec.type"),
    field("Cluster-IP", "spec.clusterIP", NONE),
    text("External-IP", externalOf),
    text("Port(s)", portsOf),
    AGE,
    ...wide(labels("Selector", "spec.selector")),
  ],
};
