// What a ResourceClaim and its template ask for.
import { isObject, type JsonObject } from "../../object/json.js";
import type { RulesByType, TypeRules } from "../../schema/schema.js";
import type { Check } from "../../validation/check.js";
import { dnsLabelProblem, dnsSubdomainProblem, domainPathProblem, driverNameProblem } from "../../validation/names.js";

export type DeviceSelector = { cel?: { expression: string } };
export type DeviceConfig = { opaque?: { driver: string; parameters?: unknown } };
type Exact = JsonObject & {
  deviceClassName: string;
  selectors?: DeviceSelector[];
  allocationMode?: string;
  count?: number;
};
type Request = { name: string; exactly?: Exact; firstAvailable?: (Exact & { name: string })[] };
export type DeviceClaim = {
  requests?: Request[];
  constraints?: { matchAttribute?: string; distinctAttribute?: string }[];
  config?: DeviceConfig[];
};

const isCounted = ({ allocationMode }: JsonObject): boolean => (allocationMode ?? "ExactCount") === "ExactCount";
const REQUEST: TypeRules = {
  defaults: { allocationMode: "ExactCount", count: (request) => (isCounted(request) ? 1 : undefined) },
};

export const DEVICE_CLAIM_TYPES: RulesByType = {
  "resource.ExactDeviceRequest": REQUEST,
  "resource.DeviceSubRequest": REQUEST,
  "resource.DeviceToleration": { defaults: { operator: "Equal" } },
};

/** Drops, in place, what the default feature gates turn off. */
export function dropGatedRequests({ requests = [] }: DeviceClaim): void {
  for (const request of requests.flatMap(({ exactly, firstAvailable = [] }) =>
    exactly ? [exactly] : firstAvailable,
  )) {
    delete request.tolerations;
    delete request.capacity;
  }
}

export function validateDeviceClaim({ requests, constraints, config }: DeviceClaim, check: Check): void {
  validateNamed("requests", requests, check, ({ exactly, firstAvailable }, at) => {
    if (!exactly === !firstAvailable) at.missing("must have exactly one of exactly and firstAvailable");
    if (exactly) validateExact(exactly, at.at("exactly"));
    validateNamed("firstAvailable", firstAvailable, at, validateExact);
  });
  check.each("constraints", constraints, ({ matchAttribute, distinctAttribute }, at) => {
    if (distinctAttribute === undefined) at.requiredText("matchAttribute", matchAttribute, domainPathProblem);
  });
  check.each("config", config, validateDeviceConfig);
}

/** Checks a list whose items each have a name of their own. */
export function validateNamed<Item extends { name: string }>(
  field: string,
  items: Item[] | undefined,
  check: Check,
  validateItem?: (item: Item, check: Check) => void,
): void {
  const names = new Set<string>();
  check.each(field, items, (item, at) => {
    at.text("name", item.name, dnsLabelProblem);
    at.unique("name", item.name, names);
    validateItem?.(item, at);
  });
}

function validateExact({ deviceClassName, selectors, allocationMode, count }: Exact, check: Check): void {
  check.requiredText("deviceClassName", deviceClassName, dnsSubdomainProblem);
  check.each("selectors", selectors, validateDeviceSelector);
  check.oneOf("allocationMode", allocationMode, ["All", "ExactCount"]);
  if (allocationMode === "All" && count) check.at("count").fail("may not be set when the allocationMode is All");
  if (allocationMode === "ExactCount") check.atLeast("count", count, 1);
}

export function validateDeviceSelector({ cel }: DeviceSelector, check: Check): void {
  check.required("cel", cel);
  if (cel) check.at("cel").required("expression", cel.expression);
}

export function validateDeviceConfig({ opaque }: DeviceConfig, check: Check): void {
  check.required("opaque", opaque);
  if (!opaque) return;
  check.at("opaque").requiredText("driver", opaque.driver, driverNameProblem);
  if (!isObject(opaque.parameters)) check.at("opaque", "parameters").missing("is required, as an object");
}
