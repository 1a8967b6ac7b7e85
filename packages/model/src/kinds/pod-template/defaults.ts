import type { JsonObject } from "../../object/json.js";
import { type RulesByType, typeRules } from "../../schema/schema.js";
import { FIELD_TABLE } from "../../schema/table.generated.js";
import { pullPolicyFor } from "./image.js";
import { allContainers, type Container, type PodSpec } from "./pod.js";

export const PROBE_HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc"];
export const HOOK_HANDLERS = ["exec", "httpGet", "tcpSocket", "sleep"];
export const ENV_SOURCES = ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"];
export const VOLUME_SOURCES = /* @__PURE__ */ Object.keys(FIELD_TABLE.Volume ?? {}).filter((field) => field !== "name");

const READABLE_FILES = { defaults: { defaultMode: 0o644 } };
const PROFILE = { onlyWhen: { localhostProfile: (profile: JsonObject) => profile.type === "Localhost" } };

/** The sources that a pod and a PersistentVolume share. */
export const SOURCE_TYPES = {
  HostPathVolumeSource: { defaults: { type: "" } },
  ISCSIVolumeSource: { defaults: { iscsiInterface: "default" } },
  RBDVolumeSource: { defaults: { pool: "rbd", user: "admin", keyring: "/etc/ceph/keyring" } },
  AzureDiskVolumeSource: { defaults: { cachingMode: "ReadWrite", fsType: "ext4", kind: "Shared", readOnly: false } },
  ScaleIOVolumeSource: { defaults: { storageMode: "ThinProvisioned", fsType: "xfs" } },
};

/** What the server does to a pod template and to everything in it. */
export const POD_TYPES: RulesByType = {
  PodSpec: typeRules<PodSpec>({
    beforeDefaults(spec) {
      if (spec.serviceAccount === undefined) return;
      spec.serviceAccountName ||= spec.serviceAccount as string;
      delete spec.serviceAccount;
    },
    defaults: {
      restartPolicy: "Always",
      dnsPolicy: "ClusterFirst",
      schedulerName: "default-scheduler",
      terminationGracePeriodSeconds: 30,
      securityContext: {},
      serviceAccount: (spec) => spec.serviceAccountName,
    },
    mirrors: ["serviceAccount"],
    referenced: {
      volumes: (spec) =>
        allContainers(spec)
          .flatMap((container) => [...(container.volumeMounts ?? []), ...(container.volumeDevices ?? [])])
          .map((use) => use.name),
    },
  }),
  Container: typeRules<Container>({
    defaults: {
      terminationMessagePath: "/dev/termination-log",
      terminationMessagePolicy: "File",
      imagePullPolicy: (container) => pullPolicyFor(container.image),
    },
    essential: ["image"],
  }),
  ContainerPort: { defaults: { protocol: "TCP" } },
  EnvVar: { oneOf: ["value", "valueFrom"] },
  EnvVarSource: { oneOf: ENV_SOURCES, essential: ENV_SOURCES },
  FileKeySelector: { defaults: { optional: false } },
  ObjectFieldSelector: { defaults: { apiVersion: "v1" } },
  ResourceFieldSelector: { defaults: { divisor: "0" } },
  VolumeMount: { oneOf: ["subPath", "subPathExpr"] },
  SeccompProfile: PROFILE,
  AppArmorProfile: PROFILE,
  PodResourceClaim: { oneOf: ["resourceClaimName", "resourceClaimTemplateName"] },

  Probe: {
    defaults: { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
    oneOf: PROBE_HANDLERS,
    essential: PROBE_HANDLERS,
  },
  LifecycleHandler: { oneOf: HOOK_HANDLERS, essential: HOOK_HANDLERS },
  HTTPGetAction: { defaults: { path: "/", scheme: "HTTP" } },
  GRPCAction: { defaults: { service: "" } },

  Volume: {
    beforeDefaults(volume) {
      if (Object.keys(volume).every((field) => field === "name")) volume.emptyDir = {};
    },
    oneOf: VOLUME_SOURCES,
    essential: VOLUME_SOURCES,
  },
  ...SOURCE_TYPES,
  ConfigMapVolumeSource: { ...READABLE_FILES, essential: ["name"] },
  SecretVolumeSource: { ...READABLE_FILES, essential: ["secretName"] },
  DownwardAPIVolumeSource: READABLE_FILES,
  ProjectedVolumeSource: READABLE_FILES,
  ServiceAccountTokenProjection: { defaults: { expirationSeconds: 3600 } },
  PersistentVolumeClaimSpec: { defaults: { volumeMode: "Filesystem" } },
  ImageVolumeSource: { defaults: { pullPolicy: (image) => pullPolicyFor(image.reference as string | undefined) } },
};
