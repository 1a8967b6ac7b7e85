import type { ByKind } from "../../catalog/by-kind.js";
import type { RecreateRules } from "../../catalog/recreate-rules.js";
import { clone } from "../../object/json.js";
import { isLoadBalancer, type Service } from "./service.js";

const nodePortsOf = ({ spec }: Service): number[] => spec.ports?.flatMap(({ nodePort }) => nodePort || []) ?? [];

const addressesOf = ({ spec }: Service): string[] =>
  [spec.clusterIP ?? "", ...(spec.clusterIPs ?? [])].filter((address) => address !== "" && address !== "None");

const service: RecreateRules<Service> = {
  withoutHeld(next, old) {
    const held = new Set([...nodePortsOf(old), old.spec.healthCheckNodePort]);
    const copy = clone(next);
    const { spec } = copy;
    for (const port of spec.ports ?? []) if (held.has(port.nodePort)) delete port.nodePort;
    if (held.has(spec.healthCheckNodePort)) delete spec.healthCheckNodePort;
    if (addressesOf(next).some((address) => addressesOf(old).includes(address))) {
      delete spec.clusterIP;
      delete spec.clusterIPs;
    }
    return copy;
  },

  allocations(declared) {
    if (declared.spec == null) return [];
    const port = (field: string, number: number) => ({ field, what: `the node port ${number}` });
    const { healthCheckNodePort } = declared.spec;
    return [
      ...nodePortsOf(declared).map((number) => port("spec.ports", number)),
      ...(healthCheckNodePort ? [port("spec.healthCheckNodePort", healthCheckNodePort)] : []),
      ...addressesOf(declared).map((address) => ({ field: "spec.clusterIP", what: `the address ${address}` })),
    ];
  },

  quotaUsage: (old) => ({
    "services.nodeports": nodePortsOf(old).length,
    "services.loadbalancers": isLoadBalancer(old.spec) ? 1 : 0,
  }),

  uncheckedClaim(next, old) {
    const wanted = addressesOf(next).filter((address) => !addressesOf(old).includes(address));
    if (wanted.length === 0) return undefined;
    return {
      field: "spec.clusterIP",
      holders: { apiVersion: "v1", kind: "Service" },
      isHeldBy: (other) => addressesOf(other).some((address) => wanted.includes(address)),
    };
  },
};

export const RECREATE: ByKind<RecreateRules> = { "/Service": service };
