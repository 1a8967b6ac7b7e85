import { type CarryOverContext, kindRules, STAGES } from "../../catalog/kind.js";
import { equal } from "../../object/equal.js";
import { typeRules } from "../../schema/schema.js";
import type { Check } from "../../validation/check.js";
import { validateLabels } from "../../validation/metadata.js";
import { dnsLabelProblem, identifierProblem, portProblem } from "../../validation/names.js";
import { PROTOCOLS } from "../pod-template/validate-container.js";
import {
  ADDRESS_FIELDS,
  assumeIpFamilies,
  hasAddress,
  hasHealthCheck,
  hasNodePorts,
  isExternal,
  isLoadBalancer,
  type Service,
  type ServicePort,
  type ServiceSpec,
} from "./service.js";

const isSticky = (spec: ServiceSpec): boolean => spec.sessionAffinity === "ClientIP";
const portKey = ({ port, protocol = "TCP" }: ServicePort): string => `${port}/${protocol}`;

/** The fields that the server refuses on other types of Service. */
const ALLOWED_WHEN: Readonly<Record<string, (spec: ServiceSpec) => boolean>> = {
  ...Object.fromEntries(ADDRESS_FIELDS.map((field) => [field, hasAddress])),
  externalTrafficPolicy: isExternal,
  healthCheckNodePort: hasHealthCheck,
  allocateLoadBalancerNodePorts: isLoadBalancer,
  loadBalancerClass: isLoadBalancer,
  loadBalancerSourceRanges: isLoadBalancer,
};

export const service = kindRules<Service>({
  apiVersion: "v1",
  kind: "Service",
  stage: STAGES.configuration,
  nameProblem: identifierProblem,
  types: {
    ServiceSpec: typeRules<ServiceSpec>({
      beforeDefaults(spec) {
        if (!isSticky(spec)) delete spec.sessionAffinityConfig;
        if (!hasAddress(spec)) delete spec.internalTrafficPolicy;
      },
      defaults: {
        type: "ClusterIP",
        sessionAffinity: "None",
        sessionAffinityConfig: (spec) => (isSticky(spec) ? {} : undefined),
        internalTrafficPolicy: (spec) => (hasAddress(spec) ? "Cluster" : undefined),
        externalTrafficPolicy: (spec) => (isExternal(spec) ? "Cluster" : undefined),
        allocateLoadBalancerNodePorts: (spec) => (isLoadBalancer(spec) ? true : undefined),
      },
      onlyWhen: { ...ALLOWED_WHEN, sessionAffinityConfig: isSticky, internalTrafficPolicy: hasAddress },
    }),
    ServicePort: typeRules<ServicePort>({
      beforeDefaults(port) {
        if (port.targetPort === 0 || port.targetPort === "") delete port.targetPort;
      },
      defaults: { protocol: "TCP", targetPort: (port) => port.port },
    }),
    SessionAffinityConfig: { defaults: { clientIP: {} } },
    ClientIPConfig: { defaults: { timeoutSeconds: 10800 } },
  },

  afterRead({ spec }) {
    // Manifests write `clusterIP: ""` or `nodePort: 0` to ask for an allocation, not to forbid one.
    if (spec?.clusterIP === "") delete spec.clusterIP;
    if (spec?.healthCheckNodePort === 0) delete spec.healthCheckNodePort;
    for (const field of ["clusterIPs", "ipFamilies"] as const) if (spec?.[field]?.length === 0) delete spec[field];
    for (const port of spec?.ports ?? []) if (port.nodePort === 0) delete port.nodePort;
  },

  onCreate: assumeIpFamilies,

  carryOver({ spec }, live, context) {
    if (hasAddress(spec)) carryAddresses(spec, live.spec, context);
    if (hasHealthCheck(spec) && live.spec.healthCheckNodePort)
      spec.healthCheckNodePort ??= live.spec.healthCheckNodePort;
    if (isLoadBalancer(spec) && context.setByCluster(["spec", "loadBalancerClass"]))
      spec.loadBalancerClass ??= live.spec.loadBalancerClass;
    carryNodePorts(spec, live.spec, context.declared.spec?.ports ?? []);
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    const headless = spec.clusterIP === "None";
    if (hasAddress(spec) && !headless) check.required("ports", spec.ports);
    if (headless && hasNodePorts(spec))
      check.at("clusterIP").fail(`may not be None for the type ${spec.type}`, "spec.clusterIPs[0]");
    if (!hasAddress(spec)) check.required("externalName", spec.externalName);
    validatePorts(spec, check);
    validateLabels(spec.selector, check.at("selector"));
    check.oneOf("sessionAffinity", spec.sessionAffinity as string, ["None", "ClientIP"]);
    check.oneOf("type", spec.type, ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
    for (const policy of ["externalTrafficPolicy", "internalTrafficPolicy"])
      check.oneOf(policy, spec[policy] as string, ["Cluster", "Local"]);
    for (const [field, allowed] of Object.entries(ALLOWED_WHEN)) {
      if (spec[field] !== undefined && !allowed(spec))
        check.at(field).fail(`may not be set on this Service of type ${spec.type}`);
    }
  },

  validateUpdate({ spec: next }, { spec: current }, root) {
    const check = root.at("spec");
    const changes = (field: string): boolean =>
      next[field] !== undefined && current[field] !== undefined && next[field] !== current[field];
    const firstChanges = (a?: string[], b?: string[]): boolean => a !== undefined && b !== undefined && a[0] !== b[0];
    const leavesHeadless = current.clusterIP === "None" && next.clusterIP === undefined && hasAddress(next);
    if (leavesHeadless || changes("clusterIP") || firstChanges(next.clusterIPs, current.clusterIPs))
      check.at("clusterIP").immutable("spec.clusterIPs[0]");
    if (next.clusterIP !== "None" && firstChanges(next.ipFamilies, current.ipFamilies))
      check.at("ipFamilies", 0).immutable();
    if (changes("healthCheckNodePort")) check.at("healthCheckNodePort").immutable();
    if (isLoadBalancer(next) && isLoadBalancer(current) && !equal(next.loadBalancerClass, current.loadBalancerClass)) {
      check.at("loadBalancerClass").immutable();
    }
  },
});

function carryAddresses(spec: ServiceSpec, live: ServiceSpec, { declared }: CarryOverContext<Service>): void {
  // "None" was a choice, not an allocation.
  if (live.clusterIP === "None" && spec.clusterIP === undefined) return;
  for (const field of ADDRESS_FIELDS) if (live[field] !== undefined) spec[field] ??= live[field];
  if (spec.ipFamilyPolicy !== "SingleStack") return;
  for (const field of ["clusterIPs", "ipFamilies"] as const) {
    if (spec[field] && !declared.spec?.[field]) spec[field] = spec[field].slice(0, 1);
  }
}

/** A port that states no node port keeps the one that it has, found by number or else by name, unless another takes it. */
function carryNodePorts(spec: ServiceSpec, live: ServiceSpec, declared: readonly ServicePort[]): void {
  const stated = new Set(declared.filter((port) => port.nodePort !== undefined).map(portKey));
  const open = (spec.ports ?? []).filter((port) => !stated.has(portKey(port)));
  for (const port of open) delete port.nodePort;
  if (!hasNodePorts(spec)) return;
  const taken = new Set(spec.ports?.map((port) => `${port.nodePort}/${port.protocol}`));
  for (const identify of [portKey, (port: ServicePort) => port.name ?? ""]) {
    const allocated = new Map(live.ports?.map((port) => [identify(port), port.nodePort]));
    for (const port of open) {
      const nodePort = allocated.get(identify(port));
      if (port.nodePort !== undefined || nodePort === undefined || taken.has(`${nodePort}/${port.protocol}`)) continue;
      port.nodePort = nodePort;
      taken.add(`${nodePort}/${port.protocol}`);
    }
  }
}

function validatePorts(spec: ServiceSpec, check: Check): void {
  const names = new Set<string>();
  const keys = new Set<string>();
  check.each("ports", spec.ports, (port, at) => {
    if (spec.ports?.length !== 1 && !port.name) at.at("name").missing("is required when there are several ports");
    at.text("name", port.name, dnsLabelProblem);
    if (port.name) at.unique("name", port.name, names);
    at.between("port", port.port, 1, 65535);
    at.oneOf("protocol", port.protocol, PROTOCOLS);
    at.at("targetPort").fail(portProblem(port.targetPort ?? port.port));
    if (port.nodePort && spec.type === "ClusterIP") at.at("nodePort").fail("may not be set when the type is ClusterIP");
    if (keys.has(portKey(port))) at.fail("repeats another port's number and protocol");
    keys.add(portKey(port));
  });
}
