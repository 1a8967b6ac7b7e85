import type { JsonObject } from "../../object/json.js";
import type { KubeObject, StringMap } from "../../object/object.js";

export type ServicePort = {
  name?: string;
  port: number;
  protocol?: string;
  targetPort?: number | string;
  nodePort?: number;
};
export type ServiceSpec = JsonObject & {
  type?: string;
  ports?: ServicePort[];
  selector?: StringMap;
  clusterIP?: string;
  clusterIPs?: string[];
  ipFamilies?: string[];
  healthCheckNodePort?: number;
};
export type Service = KubeObject & { spec: ServiceSpec };

export const ADDRESS_FIELDS = ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"];

export const isLoadBalancer = (spec: ServiceSpec): boolean => spec.type === "LoadBalancer";
export const hasAddress = (spec: ServiceSpec): boolean => spec.type !== "ExternalName";
export const hasNodePorts = (spec: ServiceSpec): boolean => isLoadBalancer(spec) || spec.type === "NodePort";
export const wantsNodePorts = (spec: ServiceSpec): boolean =>
  spec.type === "NodePort" || (isLoadBalancer(spec) && spec.allocateLoadBalancerNodePorts !== false);
export const isExternal = (spec: ServiceSpec): boolean =>
  hasNodePorts(spec) || (hasAddress(spec) && spec.externalIPs !== undefined);
export const hasHealthCheck = (spec: ServiceSpec): boolean =>
  isLoadBalancer(spec) && spec.externalTrafficPolicy === "Local";

/** Fills in, in place, the address families that a single-stack IPv4 cluster gives. */
export function assumeIpFamilies({ spec }: Service): void {
  if (!hasAddress(spec)) return;
  if (spec.clusterIP) spec.clusterIPs ??= [spec.clusterIP];
  const anyFamily = spec.clusterIP === "None" && !spec.selector;
  spec.ipFamilyPolicy ??= anyFamily ? "RequireDualStack" : "SingleStack";
  spec.ipFamilies ??= anyFamily && spec.ipFamilyPolicy !== "SingleStack" ? ["IPv4", "IPv6"] : ["IPv4"];
}
