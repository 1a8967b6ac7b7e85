// Compares pod templates without the field table, which is most of a bundle that holds it. Only the exceptions to
// "a zero is no value" are named here, each by the end of its path. A test holds them to the table.
import {
  attempt,
  equal,
  isEmpty,
  isLeft,
  isObject,
  type JsonObject,
  readQuantity,
  roundToMilli,
  setOwn,
  toWire,
} from "@deploywright/model";

const paths = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/** Here false, 0 or "" is a value of its own. */
const ZERO_COUNTS = /* @__PURE__ */ paths(`activeDeadlineSeconds allowPrivilegeEscalation apiGroup
  automountServiceAccountToken azureDisk.fsType azureDisk.kind blockOwnerDeletion cachingMode clusterTrustBundle.name
  clusterTrustBundle.optional clusterTrustBundle.signerName configMap.optional configMapKeyRef.optional
  configMapRef.optional containers.restartPolicy controller csi.fsType csi.readOnly dataSourceRef.namespace defaultMode
  enableServiceLinks ephemeralContainers.restartPolicy expirationSeconds fc.lun fsGroup fsGroupChangePolicy
  gmsaCredentialSpec gmsaCredentialSpecName hostPath.type hostProcess hostUsers hostnameOverride httpGet.port
  initContainers.restartPolicy initiatorName localhostProfile maxExpirationSeconds minDomains mode mountPropagation
  nodeAffinityPolicy nodeTaintsPolicy options.value preemptionPolicy priority privileged procMount
  readOnlyRootFilesystem recursiveReadOnly resourceClaimName resourceClaimTemplateName runAsGroup runAsNonRoot
  runAsUser runAsUserName runtimeClassName seLinuxChangePolicy secret.optional secretKeyRef.optional secretRef.optional
  setHostnameAsFQDN shareProcessNamespace stopSignal storageClassName supplementalGroupsPolicy tcpSocket.port
  terminationGracePeriodSeconds tolerationSeconds volumeAttributesClassName volumeMode`);

/** Here an empty struct is no value. Decoding itself adds the pod's security context. */
const ALWAYS_THERE = /* @__PURE__ */ paths(`metadata spec spec.securityContext podAffinityTerm preference
  containers.resources initContainers.resources ephemeralContainers.resources volumeClaimTemplate.spec.resources`);

const TEXT_MAPS = /* @__PURE__ */ paths(
  "annotations labels matchLabels nodeSelector flexVolume.options volumeAttributes",
);
const RESOURCE_LISTS = /* @__PURE__ */ paths("limits requests overhead");
const AMOUNTS = /* @__PURE__ */ paths("divisor sizeLimit");
const TIMES = /* @__PURE__ */ paths("creationTimestamp deletionTimestamp time");

/**
 * Whether two pod templates mean the same once decoded, as OpenShift's ConfigChange trigger sees them: amounts by value,
 * and empty as absent. No default is filled in.
 */
export function isSameTemplate(a: unknown, b: unknown): boolean {
  return equal(decoded(toWire(a ?? {}), []), decoded(toWire(b ?? {}), []));
}

/** One spelling for all that decodes alike. It is undefined for what decodes as no value. `path` has no list indexes. */
function decoded(value: unknown, path: readonly string[]): unknown {
  const isAt = (places: ReadonlySet<string>): boolean =>
    [1, 2, 3].some((steps) => places.has(path.slice(-steps).join(".")));
  if (value == null) return undefined;
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => decodedItem(item, path)) : undefined;
  if (!isObject(value)) {
    if (isAt(AMOUNTS)) return amountOf(value, false);
    if (isAt(TIMES)) return Math.floor(Date.parse(value as string) / 1000) || value;
    return value || isAt(ZERO_COUNTS) ? value : undefined;
  }
  if (isAt(TEXT_MAPS)) return unlessEmpty(mapValues(value, (text) => text ?? ""));
  if (isAt(RESOURCE_LISTS)) return unlessEmpty(mapValues(value, (amount) => amountOf(amount ?? 0, true)));

  const struct = mapValues(value, (child, key) => decoded(child, [...path, key]));
  if (path.join() === "spec" && struct.serviceAccount !== undefined) {
    struct.serviceAccountName ??= struct.serviceAccount;
    delete struct.serviceAccount;
  }
  if (path.join() === "spec,volumes" && Object.keys(struct).every((key) => key === "name")) struct.emptyDir = {};
  return isAt(ALWAYS_THERE) ? unlessEmpty(struct) : struct;
}

/** A null in a list is the zero of the list's items. */
function decodedItem(item: unknown, path: readonly string[]): unknown {
  const value = decoded(item ?? (path.at(-1) === "volumes" ? {} : undefined), path);
  return (isObject(value) ? unlessEmpty(value) : value) ?? null;
}

function amountOf(value: unknown, isRounded: boolean): unknown {
  const amount = attempt(() => readQuantity(value as string));
  return isLeft(amount) ? value : String((isRounded ? roundToMilli(amount.right) : amount.right).nanos);
}

function mapValues(object: JsonObject, map: (value: unknown, key: string) => unknown): JsonObject {
  const mapped: JsonObject = {};
  for (const key in object) {
    const value = map(object[key], key);
    if (value !== undefined) setOwn(mapped, key, value);
  }
  return mapped;
}

const unlessEmpty = (object: JsonObject): JsonObject | undefined => (isEmpty(object) ? undefined : object);
