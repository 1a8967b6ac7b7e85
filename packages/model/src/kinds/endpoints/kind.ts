import { kindRules } from "../../catalog/kind.js";
import type { KubeObject, StringMap } from "../../object/object.js";
import { labelKeyProblem } from "../../selector/label-syntax.js";
import { ipFamilyOf, ipProblem } from "../../validation/addresses.js";
import type { Check } from "../../validation/check.js";
import { immutableAt } from "../../validation/immutable.js";
import { dnsLabelProblem, dnsSubdomainProblem } from "../../validation/names.js";
import { PROTOCOLS } from "../pod-template/validate-container.js";

type Address = { ip: string; hostname?: string; nodeName?: string };
type Port = { name?: string; port?: number; protocol?: string; appProtocol?: string };
type Subset = { addresses?: Address[]; notReadyAddresses?: Address[]; ports?: Port[] };
type Slice = KubeObject & {
  addressType: string;
  endpoints?: { addresses?: string[]; hostname?: string; nodeName?: string; deprecatedTopology?: StringMap }[];
  ports?: Port[];
};

export const endpoints = kindRules<KubeObject & { subsets?: Subset[] }>({
  apiVersion: "v1",
  kind: "Endpoints",
  types: { EndpointPort: { defaults: { protocol: "TCP" } } },

  validate({ subsets }, root) {
    root.each("subsets", subsets, (subset, check) => {
      if (!subset.addresses && !subset.notReadyAddresses) check.missing("must have addresses or notReadyAddresses");
      for (const field of ["addresses", "notReadyAddresses"] as const) {
        check.each(field, subset[field], (address, at) => {
          at.text("ip", address.ip, endpointProblem);
          validateHost(address, at);
        });
      }
      check.each("ports", subset.ports, (port, at) => {
        if (subset.ports?.length !== 1) at.required("name", port.name);
        at.between("port", port.port, 1, 65535);
        validatePort(port, at);
      });
    });
  },
});

export const endpointSlice = kindRules<Slice>({
  apiVersion: "discovery.k8s.io/v1",
  kind: "EndpointSlice",
  hasGeneration: true,
  types: { "discovery.EndpointPort": { defaults: { name: "", protocol: "TCP" } } },

  onCreate(slice) {
    for (const endpoint of slice.endpoints ?? []) delete endpoint.deprecatedTopology;
  },

  validate(slice, check) {
    const { addressType } = slice;
    check.requiredOneOf("addressType", addressType, ["FQDN", "IPv4", "IPv6"]);
    check.each("endpoints", slice.endpoints, (endpoint, at) => {
      at.required("addresses", endpoint.addresses);
      at.each("addresses", endpoint.addresses, (address, item) => item.fail(addressProblem(address, addressType)));
      validateHost(endpoint, at);
    });
    const names = new Set<string>();
    check.each("ports", slice.ports, (port, at) => {
      at.unique("name", port.name ?? "", names);
      validatePort(port, at);
    });
  },

  validateUpdate: immutableAt("addressType"),
});

function addressProblem(address: string, type: string): string | undefined {
  if (type === "FQDN") return dnsSubdomainProblem(address.replace(/\.$/, ""));
  if (type !== "IPv4" && type !== "IPv6") return undefined;
  return endpointProblem(address) ?? (ipFamilyOf(address) === type ? undefined : `must be an ${type} address`);
}

function endpointProblem(ip: string): string | undefined {
  const isLocal = /^(?:0\.0\.0\.0$|127\.|169\.254\.|224\.0\.0\.|::1?$|fe80:)/i.test(ip);
  return ipProblem(ip) ?? (isLocal ? "may not be an unspecified, loopback or link-local address" : undefined);
}

function validateHost({ hostname, nodeName }: Omit<Address, "ip">, check: Check): void {
  check.text("hostname", hostname, dnsLabelProblem);
  check.text("nodeName", nodeName, dnsSubdomainProblem);
}

function validatePort({ name, protocol, appProtocol }: Port, check: Check): void {
  check.text("name", name || undefined, dnsLabelProblem);
  check.oneOf("protocol", protocol, PROTOCOLS);
  check.text("appProtocol", appProtocol, labelKeyProblem);
}
