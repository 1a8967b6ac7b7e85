import { DeploywrightError, equal, type JsonObject, type KubeObject } from "@deploywright/model";
import type { Transaction } from "../backend/backend.js";
import { decode, encode } from "../backend/codec.js";
import { clusterIpKey, NODE_PORTS } from "../backend/keys.js";
import { refusal, type Store } from "../store.js";

export type ServiceSpec = JsonObject & {
  ports?: { name?: string; port: number; protocol?: string; nodePort?: number }[];
  clusterIP?: string;
  clusterIPs?: string[];
  ipFamilies?: string[];
  healthCheckNodePort?: number;
};
export type Service = KubeObject & { spec: ServiceSpec };

export const hasAddress = (spec: ServiceSpec): boolean => spec.type !== "ExternalName";
export const hasNodePorts = (spec: ServiceSpec): boolean => spec.type === "NodePort" || spec.type === "LoadBalancer";
export const wantsNodePorts = (spec: ServiceSpec): boolean =>
  spec.type === "NodePort" || (spec.type === "LoadBalancer" && spec.allocateLoadBalancerNodePorts !== false);
export const hasHealthCheck = (spec: ServiceSpec): boolean =>
  spec.type === "LoadBalancer" && spec.externalTrafficPolicy === "Local";

const FIRST_PORT = 30000;
const PORT_COUNT = 2768;
/** The lowest ports are given out last, which leaves them to Services that ask for one by number. */
const RESERVED_PORTS = 86;
const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/;
const NOTHING: Transaction = { expect: [], writes: [] };

/** Gives `next` its address and node ports, as a single-stack IPv4 cluster would. */
export async function allocateService(
  next: Service | undefined,
  current: Service | undefined,
  store: Store,
): Promise<Transaction> {
  const address = await allocateAddress(next, current, store);
  const ports = await allocateNodePorts(next, current, store);
  return { expect: [...address.expect, ...ports.expect], writes: [...address.writes, ...ports.writes] };
}

async function allocateAddress(
  next: Service | undefined,
  current: Service | undefined,
  store: Store,
): Promise<Transaction> {
  const held = current?.spec.clusterIP;
  if (!next || !hasAddress(next.spec)) {
    if (next?.spec.clusterIP)
      throw refusal("Invalid", next, "may not be set on an ExternalName Service", "spec.clusterIPs");
    return held && held !== "None" ? { expect: [], writes: [{ key: clusterIpKey(held) }] } : NOTHING;
  }
  checkAddresses(next);
  const { spec } = next;
  if (held || spec.clusterIP === "None") return NOTHING;
  if (spec.clusterIP && (await store.backend.get(clusterIpKey(spec.clusterIP), store.signal))) {
    throw refusal("Invalid", next, `holds ${spec.clusterIP}, which is already allocated`, "spec.clusterIPs");
  }
  spec.clusterIP ??= await freeAddress(next, store);
  spec.clusterIPs = [spec.clusterIP];
  const key = clusterIpKey(spec.clusterIP);
  return { expect: [{ key, revision: 0 }], writes: [{ key, value: encode(next.metadata.uid) }] };
}

function checkAddresses(service: Service): void {
  const { clusterIP, clusterIPs = [], ipFamilies = [], ipFamilyPolicy, selector } = service.spec;
  const fail = (field: string, problem: string): never => {
    throw refusal("Invalid", service, problem, `spec.${field}`);
  };
  if (clusterIPs[0] !== clusterIP) fail("clusterIPs", "must start with spec.clusterIP");
  if (clusterIP && clusterIP !== "None" && !IPV4.test(clusterIP))
    fail("clusterIPs[0]", "must be an IPv4 address, or None");
  if (clusterIP === "None" && !selector) return;
  if (ipFamilyPolicy === "RequireDualStack") fail("ipFamilyPolicy", "cannot be met: this store has only IPv4");
  const other = ipFamilies.findIndex((family) => family !== "IPv4");
  if (other !== -1) fail(`ipFamilies[${other}]`, "must be IPv4, the only family that this store has");
}

/** An address in 10.96.0.0/16, or in the /12 around it once that is crowded. */
async function freeAddress(service: Service, { backend, random, signal }: Store): Promise<string> {
  for (let attempt = 0; attempt < 1000; attempt++) {
    const address = `10.${96 + (attempt < 3 ? 0 : random(16))}.${1 + random(255)}.${1 + random(254)}`;
    if (!(await backend.get(clusterIpKey(address), signal))) return address;
  }
  throw refusal("InternalError", service, "no cluster IP is free. Delete Services that are not in use.");
}

const isPortList = (value: unknown): value is number[] => Array.isArray(value) && value.every(Number.isInteger);

function nodePortsOf(service: Service | undefined): (number | undefined)[] {
  if (!service || !hasNodePorts(service.spec)) return [];
  const { spec } = service;
  const ports = (spec.ports ?? []).map(({ nodePort }) => nodePort).filter((port) => port || wantsNodePorts(spec));
  return hasHealthCheck(spec) ? [...ports, spec.healthCheckNodePort] : ports;
}

async function allocateNodePorts(
  next: Service | undefined,
  current: Service | undefined,
  store: Store,
): Promise<Transaction> {
  if (next && hasNodePorts(next.spec)) checkDistinct(next, current === undefined);
  const held = nodePortsOf(current);
  if (equal(nodePortsOf(next), held)) return NOTHING;
  const entry = await store.backend.get(NODE_PORTS, store.signal);
  const taken = new Set(entry && decode(entry, isPortList));
  for (const port of held) taken.delete(port!);
  if (next && hasNodePorts(next.spec)) assignNodePorts(next, taken, store, current === undefined);
  return {
    expect: [{ key: NODE_PORTS, revision: entry?.revision ?? 0 }],
    writes: [{ key: NODE_PORTS, value: taken.size > 0 ? encode([...taken]) : undefined }],
  };
}

/** Two ports may share a node port over different protocols; on a create, only if their numbers are equal too. */
function checkDistinct(service: Service, isNew: boolean): void {
  const users = new Map<number, NonNullable<ServiceSpec["ports"]>>();
  for (const [index, port] of (service.spec.ports ?? []).entries()) {
    if (!port.nodePort) continue;
    const earlier = users.get(port.nodePort) ?? [];
    users.set(port.nodePort, [...earlier, port]);
    if (!earlier.some((other) => other.protocol === port.protocol || (isNew && other.port !== port.port))) continue;
    const error = refusal(
      "Invalid",
      service,
      `${port.nodePort} is used twice. State another.`,
      `spec.ports[${index}].nodePort`,
    );
    // The server meets this while it allocates, and on an update reports it as a fault of its own.
    throw isNew
      ? error
      : new DeploywrightError("InternalError", error.message, { retryable: false, field: error.field });
  }
}

/** Fills in a Service's missing node ports, and adds all of them to `taken`. */
function assignNodePorts(service: Service, taken: Set<number>, { random }: Store, isNew: boolean): void {
  const { spec } = service;
  const { ports = [] } = spec;
  const check = (port: number, field: string): void => {
    const isInRange = port >= FIRST_PORT && port < FIRST_PORT + PORT_COUNT;
    const problem = isInRange ? "is already allocated" : `is outside ${FIRST_PORT}-${FIRST_PORT + PORT_COUNT - 1}`;
    if (!isInRange || taken.has(port)) throw refusal("Invalid", service, `${port} ${problem}`, field);
  };
  const pick = (): number => {
    const start = random(PORT_COUNT - RESERVED_PORTS);
    for (let step = 0; step < PORT_COUNT; step++) {
      const isOpenBand = step < PORT_COUNT - RESERVED_PORTS;
      const offset = isOpenBand
        ? RESERVED_PORTS + ((start + step) % (PORT_COUNT - RESERVED_PORTS))
        : PORT_COUNT - 1 - step;
      if (taken.has(FIRST_PORT + offset)) continue;
      taken.add(FIRST_PORT + offset);
      return FIRST_PORT + offset;
    }
    throw refusal("InternalError", service, "no node port is free. Delete Services that are not in use.");
  };

  ports.forEach(({ nodePort }, index) => nodePort && check(nodePort, `spec.ports[${index}].nodePort`));
  for (const { nodePort } of ports) if (nodePort) taken.add(nodePort);
  if (hasHealthCheck(spec)) {
    if (spec.healthCheckNodePort) check(spec.healthCheckNodePort, "spec.healthCheckNodePort");
    taken.add((spec.healthCheckNodePort ??= pick()));
  }
  if (!wantsNodePorts(spec)) return;
  // On a create, one port number over several protocols gets one node port.
  const shared = new Map(ports.filter(({ nodePort }) => nodePort).map(({ port, nodePort }) => [port, nodePort]));
  for (const port of ports) {
    port.nodePort ??= (isNew ? shared.get(port.port) : undefined) ?? pick();
    shared.set(port.port, port.nodePort);
  }
}
