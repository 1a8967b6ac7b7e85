import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { equal } from "../../object/equal.js";
import { allocateService } from "./allocation.js";
import {
  ADDRESS_FIELDS,
  assumeIpFamilies,
  hasAddress,
  hasHealthCheck,
  hasNodePorts,
  isExternal,
  isLoadBalancer,
  type Service,
  type ServiceSpec,
  wantsNodePorts,
} from "./service.js";

/** When a Service stops being of the sort that has these fields, those that the update left alone are dropped. */
const DEPENDENT_FIELDS: readonly [(spec: ServiceSpec) => boolean, readonly string[]][] = [
  [hasAddress, ADDRESS_FIELDS],
  [hasHealthCheck, ["healthCheckNodePort"]],
  [isLoadBalancer, ["allocateLoadBalancerNodePorts", "loadBalancerClass"]],
  [isExternal, ["externalTrafficPolicy"]],
];

const rules: ServerRules<Service> = {
  returnsDeleted: true,
  createsOnUpdate: true,
  selectableFields: { "spec.clusterIP": "", "spec.type": "" },
  allocate: allocateService,

  prepareUpdate(next, current) {
    const { spec } = next;
    const old = current.spec;
    if (hasAddress(spec) && hasAddress(old)) keepAddresses(spec, old);
    if (hasHealthCheck(spec) && hasHealthCheck(old)) spec.healthCheckNodePort ??= old.healthCheckNodePort;
    if (wantsNodePorts(spec) && wantsNodePorts(old)) keepNodePorts(spec, old);
    if (!hasNodePorts(spec) && hasNodePorts(old)) dropNodePorts(spec, old);
    for (const [applies, fields] of DEPENDENT_FIELDS) {
      if (!applies(old) || applies(spec)) continue;
      for (const field of fields) if (equal(spec[field], old[field])) delete spec[field];
    }
    if (!isLoadBalancer(spec)) next.status = { ...(next.status as object), loadBalancer: {} };
    assumeIpFamilies(next);
  },
};

export const SERVER: ByKind<ServerRules> = { "/Service": rules };

function keepAddresses(spec: ServiceSpec, old: ServiceSpec): void {
  spec.clusterIP ??= old.clusterIP;
  if (spec.clusterIP !== old.clusterIP && equal(spec.clusterIPs, old.clusterIPs)) delete spec.clusterIPs;
  spec.ipFamilyPolicy ??= old.ipFamilyPolicy;
}

/** A port that states no node port keeps the one that it had under that name, unless another port now states it. */
function keepNodePorts({ ports = [] }: ServiceSpec, old: ServiceSpec): void {
  const stated = new Set(ports.map(({ nodePort }) => nodePort));
  const allocated = new Map(old.ports?.map(({ name, nodePort }) => [name, nodePort]));
  for (const port of ports) {
    const nodePort = allocated.get(port.name);
    if (nodePort !== undefined && !stated.has(nodePort)) port.nodePort ??= nodePort;
  }
}

function dropNodePorts({ ports = [] }: ServiceSpec, old: ServiceSpec): void {
  const allocated = new Set(old.ports?.map(({ nodePort }) => nodePort));
  if (!ports.every(({ nodePort }) => nodePort === undefined || allocated.has(nodePort))) return;
  for (const port of ports) delete port.nodePort;
}
