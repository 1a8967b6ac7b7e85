import { quote } from "../../error/printable.js";
import { getIn, getOwn, type JsonObject } from "../../object/json.js";
import { compareQuantities, readQuantity } from "../../quantity/quantity.js";
import type { Check, FaultReason } from "../../validation/check.js";
import {
  dataKeyProblem,
  dnsLabelProblem,
  dnsSubdomainProblem,
  portNameProblem,
  portProblem,
} from "../../validation/names.js";
import { ENV_SOURCES, HOOK_HANDLERS, PROBE_HANDLERS } from "./defaults.js";
import type { Container, EnvVar, ResourceList, ResourceRequirements } from "./pod.js";

export const PROTOCOLS = ["TCP", "UDP", "SCTP"];
const PROBES = ["livenessProbe", "readinessProbe", "startupProbe"];
const PROBE_COUNTS = ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"];
const ENV_NAME = /^[ -<>-~]+$/;
const ENV_FIELD =
  /^(?:metadata\.(?:name|namespace|uid|(?:labels|annotations)\['.*'\])|spec\.(?:nodeName|host|serviceAccountName)|status\.(?:host|pod)IPs?)$/;
const STANDARD_RESOURCE = /^(?:cpu$|memory$|ephemeral-storage$|hugepages-)/;

/** What a container's validity depends on in the pod around it. */
export type Surroundings = {
  readonly volumes: ReadonlySet<string>;
  readonly hostNetwork: boolean;
  readonly gracePeriod: number;
  readonly init: boolean;
};

export function validateContainer(container: Container, pod: Surroundings, check: Check): void {
  check.required("name", container.name);
  check.text("name", container.name || undefined, dnsLabelProblem);
  check.required("image", container.image);
  check.oneOf("terminationMessagePolicy", container.terminationMessagePolicy as string, [
    "File",
    "FallbackToLogsOnError",
  ]);
  validatePorts(container, pod, check);
  check.each("env", container.env, validateEnv);
  check.each("envFrom", container.envFrom, (source, at) => {
    if (!source.configMapRef === !source.secretRef) at.fail("must have exactly one of configMapRef and secretRef");
  });
  validateMounts(container, pod, check);
  check.oneOf("imagePullPolicy", container.imagePullPolicy, ["Always", "IfNotPresent", "Never"]);
  validateResources(container.resources, check.at("resources"));
  validateResourceNames(container.resources, check.at("resources"));
  validateSecurity(container.securityContext as JsonObject | undefined, check);

  const runsToCompletion = pod.init && container.restartPolicy !== "Always";
  for (const field of [...PROBES, "lifecycle"]) {
    const value = container[field] as JsonObject | undefined;
    if (value === undefined) continue;
    if (runsToCompletion) check.at(field).fail("may be set on an init container only if its restartPolicy is Always");
    else if (field !== "lifecycle") validateProbe(value, field, check.at(field));
    else
      for (const hook of ["postStart", "preStop"])
        validateHook(value[hook] as JsonObject | undefined, pod, check.at(field, hook));
  }
}

function validateHook(hook: JsonObject | undefined, pod: Surroundings, check: Check): void {
  validateHandler(hook, HOOK_HANDLERS, check);
  const seconds = (hook?.sleep as { seconds: number } | undefined)?.seconds ?? 0;
  if (seconds > pod.gracePeriod)
    check.at("sleep").fail(`may last at most terminationGracePeriodSeconds, which is ${pod.gracePeriod}`);
}

function validatePorts({ ports }: Container, pod: Surroundings, check: Check): void {
  const names = new Set<string>();
  check.each("ports", ports, (port, at) => {
    at.text("name", port.name, portNameProblem);
    if (port.name) at.unique("name", port.name, names);
    at.between("containerPort", port.containerPort, 1, 65535);
    at.between("hostPort", port.hostPort, 1, 65535);
    at.oneOf("protocol", port.protocol, PROTOCOLS);
    if (pod.hostNetwork && !pod.init && port.hostPort && port.hostPort !== port.containerPort) {
      at.at("hostPort").fail("must equal containerPort when hostNetwork is true");
    }
  });
}

function validateEnv({ name, value, valueFrom }: EnvVar, check: Check): void {
  if (!ENV_NAME.test(name)) check.at("name").fail(name ? "must be printable ASCII without '='" : "is required");
  if (!valueFrom) return;
  const at = check.at("valueFrom");
  for (const field of ["configMapKeyRef", "secretKeyRef"] as const) {
    const source = valueFrom[field];
    if (!source) continue;
    at.at(field).text("name", source.name ?? "", dnsSubdomainProblem);
    at.at(field).text("key", source.key, dataKeyProblem);
  }
  at.at("fieldRef").text(
    "fieldPath",
    getIn(valueFrom, ["fieldRef", "fieldPath"]) as string | undefined,
    envFieldProblem,
  );
  if (value) at.fail("may not be set beside a value");
  else validateChoice(valueFrom, ENV_SOURCES, at, "FieldValueInvalid");
}

function envFieldProblem(path: string): string | undefined {
  return ENV_FIELD.test(path)
    ? undefined
    : "must be a field that a variable can hold, such as metadata.name, metadata.labels['app'] or status.podIP";
}

function validateMounts({ volumeMounts, volumeDevices }: Container, pod: Surroundings, check: Check): void {
  const paths = new Set<string>();
  const validateUse = ({ name }: { name: string }, at: Check): void => {
    if (!pod.volumes.has(name))
      at.at("name").report("FieldValueNotFound", `names no volume of the pod: ${quote(name)}`);
  };
  check.each("volumeMounts", volumeMounts, (mount, at) => {
    validateUse(mount, at);
    at.required("mountPath", mount.mountPath);
    at.unique("mountPath", mount.mountPath, paths);
    at.text("subPath", mount.subPath as string | undefined, relativePathProblem);
    if (mount.subPath && mount.subPathExpr) at.at("subPathExpr").fail("may not be set beside subPath");
  });
  check.each("volumeDevices", volumeDevices, validateUse);
}

function relativePathProblem(path: string): string | undefined {
  return path.startsWith("/") || path.split("/").includes("..") ? "must be a relative path without '..'" : undefined;
}

export function validateAmounts(amounts: ResourceList | undefined, check: Check): void {
  for (const name in amounts) if (String(amounts[name]).startsWith("-")) check.at(name).fail("must not be negative");
}

export function validateResources({ limits, requests }: ResourceRequirements = {}, check: Check): void {
  validateAmounts(limits, check.at("limits"));
  validateAmounts(requests, check.at("requests"));
  for (const name in requests) {
    const request = requests[name] as string;
    const limit = getOwn(limits, name);
    if (limit === undefined || limit === request) continue;
    if (compareQuantities(readQuantity(request), readQuantity(limit)) > 0) {
      check.at("requests").fail(`must not ask for more ${quote(name)} than its limit of ${limit}`);
    }
  }
}

/** A container may ask for the standard resources, and for extended ones, which a node never overcommits. */
function validateResourceNames({ limits, requests }: ResourceRequirements = {}, check: Check): void {
  const validateName = (field: string, name: string): void => {
    if (!name.includes("/") && !STANDARD_RESOURCE.test(name))
      check.at(field, name).fail("must be cpu, memory, ephemeral-storage, hugepages-<size> or a name with a domain");
  };
  for (const name in limits) validateName("limits", name);
  for (const name in requests) {
    validateName("requests", name);
    const isExtended = name.includes("/") && !name.includes("kubernetes.io/");
    if (!isExtended && !name.startsWith("hugepages-")) continue;
    const limit = getOwn(limits, name);
    if (limit === undefined) check.at("limits").missing(`must have ${quote(name)}, which cannot be overcommitted`);
    else if (compareQuantities(readQuantity(requests[name] as string), readQuantity(limit)) < 0)
      check.at("requests").fail(`must ask for all ${limit} of its limit of ${quote(name)}`);
  }
}

function validateSecurity(context: JsonObject | undefined, container: Check): void {
  if (!context) return;
  const check = container.at("securityContext");
  for (const id of ["runAsUser", "runAsGroup"]) check.between(id, context[id] as number | undefined, 0, 2 ** 31 - 1);
  if (context.privileged && context.allowPrivilegeEscalation === false)
    check.fail("cannot be privileged while allowPrivilegeEscalation is false");
}

function validateProbe(probe: JsonObject, field: string, check: Check): void {
  validateHandler(probe, PROBE_HANDLERS, check);
  for (const count of PROBE_COUNTS) check.atLeast(count, probe[count] as number | undefined, 0);
  if (field !== "readinessProbe" && probe.successThreshold !== 1) check.at("successThreshold").fail("must be 1");
}

function validateHandler(handler: JsonObject | undefined, choices: readonly string[], check: Check): void {
  const chosen = handler && validateChoice(handler, choices, check);
  if (!chosen) return;
  const action = handler[chosen] as { command?: string[]; port?: number | string; scheme?: string };
  const at = check.at(chosen);
  if (chosen === "exec") at.required("command", action.command);
  else if (chosen !== "sleep") at.at("port").fail(portProblem(action.port ?? 0));
  at.oneOf("scheme", action.scheme, ["HTTP", "HTTPS"]);
}

/**
 * Checks that exactly one of the choices is set, and returns it. A field that we do not know may be a newer choice.
 * `reason` is for where the server gives one reason for both too many and too few.
 */
export function validateChoice(
  value: JsonObject,
  choices: readonly string[],
  check: Check,
  reason?: FaultReason,
): string | undefined {
  const [chosen, second] = Object.keys(value).filter((field) => choices.includes(field));
  if (second !== undefined) check.at(second).report(reason ?? "FieldValueForbidden", `may not be set beside ${chosen}`);
  const mayBeNewer = Object.values(value).some((field) => typeof field === "object");
  if (chosen === undefined && !mayBeNewer)
    check.report(reason ?? "FieldValueRequired", `must have one of ${choices.join(", ")}`);
  return chosen;
}
