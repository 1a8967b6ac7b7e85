import { describeInput, fieldError } from "../../catalog/read.js";
import type { Allocation, Slot } from "../../catalog/server-rules.js";
import { DeploywrightError } from "../../error/error.js";
import { equal } from "../../object/equal.js";
import { hasAddress, hasHealthCheck, hasNodePorts, type Service, type ServicePort, wantsNodePorts } from "./service.js";

type Random = (bound: number) => number;

const FIRST_PORT = 30000;
const PORT_COUNT = 2768;
/** The lowest ports are given out last, which leaves them to Services that ask for one by number. */
const RESERVED_PORTS = 86;
const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/;
const NODE_PORTS: Slot = { pool: "node-ports" };

const addressSlot = (name: string): Slot => ({ pool: "cluster-ips", name });
const isUid = (value: unknown): boolean => typeof value === "string";
const isPortList = (value: unknown): boolean => Array.isArray(value) && value.every(Number.isInteger);

/** Gives `next` its address and node ports, as a single-stack IPv4 cluster would. */
export function* allocateService(next: Service | undefined, current: Service | undefined, random: Random): Allocation {
  return [...(yield* allocateAddress(next, current, random)), ...(yield* allocateNodePorts(next, current, random))];
}

function* allocateAddress(next: Service | undefined, current: Service | undefined, random: Random): Allocation {
  const held = current?.spec.clusterIP;
  if (!next || !hasAddress(next.spec)) {
    if (next?.spec.clusterIP)
      throw fieldError("Invalid", next, "spec.clusterIPs", "may not be set on an ExternalName Service");
    return held && held !== "None" ? [addressSlot(held)] : [];
  }
  checkAddresses(next);
  const { spec } = next;
  if (held || spec.clusterIP === "None") return [];
  for (let tries = 0; tries < 1000; tries++) {
    // An address in 10.96.0.0/16, or in the /12 around it once that is crowded.
    const address = spec.clusterIP ?? `10.${96 + (tries < 3 ? 0 : random(16))}.${1 + random(255)}.${1 + random(254)}`;
    const holder = yield { ...addressSlot(address), holds: isUid };
    if (holder === undefined) {
      spec.clusterIP = address;
      spec.clusterIPs = [address];
      return [{ ...addressSlot(address), value: next.metadata.uid }];
    }
    if (spec.clusterIP)
      throw fieldError("Invalid", next, "spec.clusterIPs", `holds ${address}, which is already allocated`);
  }
  throw exhausted(next, "cluster IP");
}

function exhausted(service: Service, what: string): DeploywrightError {
  return new DeploywrightError(
    "InternalError",
    `${describeInput(service)}: no ${what} is free. Delete Services that are not in use.`,
  );
}

function checkAddresses(service: Service): void {
  const { clusterIP, clusterIPs = [], ipFamilies = [], ipFamilyPolicy, selector } = service.spec;
  const fail = (field: string, problem: string): never => {
    throw fieldError("Invalid", service, `spec.${field}`, problem);
  };
  if (clusterIPs[0] !== clusterIP) fail("clusterIPs", "must start with spec.clusterIP");
  if (clusterIP && clusterIP !== "None" && !IPV4.test(clusterIP))
    fail("clusterIPs[0]", "must be an IPv4 address, or None");
  if (clusterIP === "None" && !selector) return;
  if (ipFamilyPolicy === "RequireDualStack") fail("ipFamilyPolicy", "cannot be met: this store has only IPv4");
  const other = ipFamilies.findIndex((family) => family !== "IPv4");
  if (other !== -1) fail(`ipFamilies[${other}]`, "must be IPv4, the only family that this store has");
}

function nodePortsOf(service: Service | undefined): (number | undefined)[] {
  if (!service || !hasNodePorts(service.spec)) return [];
  const { spec } = service;
  const ports = (spec.ports ?? []).map(({ nodePort }) => nodePort).filter((port) => port || wantsNodePorts(spec));
  return hasHealthCheck(spec) ? [...ports, spec.healthCheckNodePort] : ports;
}

function* allocateNodePorts(next: Service | undefined, current: Service | undefined, random: Random): Allocation {
  if (next && hasNodePorts(next.spec)) checkDistinct(next, current === undefined);
  const held = nodePortsOf(current);
  if (equal(nodePortsOf(next), held)) return [];
  const taken = new Set((yield { ...NODE_PORTS, holds: isPortList }) as number[] | undefined);
  for (const port of held) taken.delete(port!);
  if (next && hasNodePorts(next.spec)) assignNodePorts(next, taken, random, current === undefined);
  return [{ ...NODE_PORTS, value: taken.size > 0 ? [...taken] : undefined }];
}

/** Two ports may share a node port over different protocols; on a create, only if their numbers are equal too. */
function checkDistinct(service: Service, isNew: boolean): void {
  const users = new Map<number, ServicePort[]>();
  for (const [index, port] of (service.spec.ports ?? []).entries()) {
    if (!port.nodePort) continue;
    const earlier = users.get(port.nodePort) ?? [];
    users.set(port.nodePort, [...earlier, port]);
    if (!earlier.some((other) => other.protocol === port.protocol || (isNew && other.port !== port.port))) continue;
    const error = fieldError(
      "Invalid",
      service,
      `spec.ports[${index}].nodePort`,
      `${port.nodePort} is used twice. State another.`,
    );
    // The server meets this while it allocates, and on an update reports it as a fault of its own.
    throw isNew
      ? error
      : new DeploywrightError("InternalError", error.message, { retryable: false, field: error.field });
  }
}

/** Fills in a Service's missing node ports, and adds all of them to `taken`. */
function assignNodePorts(service: Service, taken: Set<number>, random: Random, isNew: boolean): void {
  const { spec } = service;
  const { ports = [] } = spec;
  const check = (port: number, field: string): void => {
    const isInRange = port >= FIRST_PORT && port < FIRST_PORT + PORT_COUNT;
    const problem = isInRange ? "is already allocated" : `is outside ${FIRST_PORT}-${FIRST_PORT + PORT_COUNT - 1}`;
    if (!isInRange || taken.has(port)) throw fieldError("Invalid", service, field, `${port} ${problem}`);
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
    throw exhausted(service, "node port");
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
