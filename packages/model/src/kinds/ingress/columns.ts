import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, field, listAt, NAME, NONE, text } from "../../catalog/columns.js";
import type { KubeObject } from "../../object/object.js";
import { addressesOf } from "../service/columns.js";

const MOST_HOSTS = 3;

function hostsOf(ingress: KubeObject): string {
  const hosts = listAt<{ host?: string }>(ingress, "spec.rules").flatMap(({ host }) => host ?? []);
  const more = hosts.length > MOST_HOSTS ? ` + ${hosts.length - MOST_HOSTS} more...` : "";
  return hosts.slice(0, MOST_HOSTS).join(",") + more || "*";
}

export const COLUMNS: ByKind<readonly Column[]> = {
  "networking.k8s.io/Ingress": [
    NAME,
    field("Class", "spec.ingressClassName", NONE),
    text("Hosts", hostsOf),
    text("Address", (ingress) => addressesOf(ingress).join(",")),
    text("Ports", (ingress) => (listAt(ingress, "spec.tls").length > 0 ? "80, 443" : "80")),
    AGE,
  ],
};
