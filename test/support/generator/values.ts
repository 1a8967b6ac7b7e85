// Valid values, by `Type.field` or else by field name. A field that is not here takes any value of its type.
const DIGEST = `sha256:${"ab".repeat(32)}`;
const PATHS = ["/a", "/b", "/c/d"];
const KEYS = ["a", "b", "example.com/c"];

export const BY_TYPE = {
  string: ["a", "b", "c"],
  boolean: [true, false],
  int32: [1, 2, 3],
  int64: [1, 2, 3],
  intOrString: [80, 8080, "http"],
  quantity: ["1Gi", "1024Mi", 1073741824, "0.5", "500m", "1e3", "0"],
};

export const BY_FIELD = {
  image: [
    "web",
    "web:1",
    "web:latest",
    "r.example:5000/web",
    `web@${DIGEST}`,
    `web:latest@${DIGEST}`,
    "Example/WEB",
    "Host/web",
    "a__b/c",
    "a/b_",
    "web:",
    "${IMAGE}",
    "ab".repeat(32),
  ],
  imagePullPolicy: ["Always", "IfNotPresent", "Never"],
  terminationMessagePolicy: ["File", "FallbackToLogsOnError"],
  terminationMessagePath: ["/dev/termination-log", "/log"],
  protocol: ["TCP", "UDP"],
  containerPort: [53, 80, 443],
  hostIP: ["127.0.0.1"],
  scheme: ["HTTP", "HTTPS"],
  mountPath: PATHS,
  mountPropagation: ["None", "HostToContainer"],
  recursiveReadOnly: ["Disabled"],
  procMount: ["Default"],
  dnsPolicy: ["ClusterFirst", "Default", "ClusterFirstWithHostNet"],
  schedulerName: ["default-scheduler", "other"],
  preemptionPolicy: ["Never", "PreemptLowerPriority"],
  fsGroupChangePolicy: ["Always", "OnRootMismatch"],
  supplementalGroupsPolicy: ["Merge", "Strict"],
  seLinuxChangePolicy: ["Recursive"],
  whenUnsatisfiable: ["DoNotSchedule"],
  nodeAffinityPolicy: ["Honor", "Ignore"],
  nodeTaintsPolicy: ["Honor", "Ignore"],
  effect: ["NoExecute"],
  ip: ["10.0.0.1", "10.0.0.2"],
  nameservers: ["10.0.0.1"],
  defaultMode: [0, 0o644, 0o400],
  mode: [0, 0o644],
  medium: ["Memory"],
  expirationSeconds: [600, 3600],
  fieldPath: ["metadata.name", "metadata.namespace"],
  resource: ["limits.memory", "requests.memory"],
  divisor: ["0", "1", 1, "1Mi", "1024Ki"],
  runAsUser: [0, 1000],
  runAsGroup: [0, 1000],
  fsGroup: [0, 1000],
  priority: [0, 5],
  tolerationSeconds: [0, 300],
  timeoutSeconds: [1, 5],
  periodSeconds: [10, 5],
  successThreshold: [1],
  failureThreshold: [3, 1],
  accessModes: ["ReadWriteOnce"],
  volumeMode: ["Filesystem", "Block"],
  resourceName: ["cpu"],
  targetPortal: ["10.0.0.1:3260"],
  portals: ["10.0.0.2:3260"],
  iqn: ["iqn.2030-01.com.example:disk"],
  initiatorName: ["iqn.2030-01.com.example:host"],
  cachingMode: ["None", "ReadWrite"],
  diskURI: ["https://disks.example/a"],
  registry: ["r.example:1"],
  "PodSpec.terminationGracePeriodSeconds": [0, 30, 60],
  "PodOS.name": ["linux"],
  "ObjectFieldSelector.apiVersion": ["v1"],
  "ContainerResizePolicy.restartPolicy": ["NotRequired"],
  "HTTPGetAction.path": ["/", "/healthz"],
  "HostPathVolumeSource.path": PATHS,
  "HostPathVolumeSource.type": ["", "Directory"],
  "NFSVolumeSource.path": PATHS,
  "AzureDiskVolumeSource.kind": ["Shared", "Dedicated"],
  "RBDVolumeSource.image": ["a"],
  "SeccompProfile.type": ["RuntimeDefault", "Unconfined"],
  "AppArmorProfile.type": ["RuntimeDefault", "Unconfined"],
  "Toleration.operator": ["Equal"],
  "NodeSelectorRequirement.operator": ["In", "NotIn"],
  "meta.LabelSelectorRequirement.operator": ["In", "NotIn"],
  "EnvVar.name": ["A", "B", "C", "d.e", "f<g>"],
  "EnvVar.value": ["1", "2", "$(A)", "ü"],
};

/** The keys and values of maps. */
export const MAPS = {
  limits: { cpu: [2, "2", "2000m", "3"], memory: ["1Gi", "1024Mi", 1073741824, "2G", "2e9"] },
  requests: { cpu: [0.5, "500m", "0.0001", "1m", null, "+1"], memory: ["128Mi", "0.1Gi", "1.5Mi", "1000"] },
  default: Object.fromEntries(KEYS.map((key) => [key, ["a", "b", "", null]])),
};

/** Fields that validation demands although OpenAPI does not. */
export const NEEDED =
  `Container.image ExecAction.command ConfigMapKeySelector.name SecretKeySelector.name ConfigMapEnvSource.name
  SecretEnvSource.name ConfigMapVolumeSource.name SecretVolumeSource.secretName ConfigMapProjection.name SecretProjection.name
  LocalObjectReference.name Toleration.key Toleration.effect NodeSelectorRequirement.values meta.LabelSelectorRequirement.values
  PodDNSConfigOption.name ResourceFieldSelector.containerName DownwardAPIVolumeFile.fieldRef EphemeralVolumeSource.volumeClaimTemplate
  PersistentVolumeClaimSpec.accessModes PersistentVolumeClaimSpec.resources FlockerVolumeSource.datasetName FCVolumeSource.wwids
  StorageOSVolumeSource.volumeName ScaleIOVolumeSource.volumeName ISCSIVolumeSource.secretRef`.split(/\s+/);

/** Types of which exactly one field is set, beyond those that the planner's own rules name. */
export const CHOICES = {
  EnvFromSource: ["configMapRef", "secretRef"],
  VolumeProjection: ["secret", "configMap", "downwardAPI", "serviceAccountToken"],
};

/** Behind a feature gate that is off by default, so the server drops them. */
export const GATED =
  `Volume.image PodSpec.hostnameOverride Container.restartPolicyRules EnvVarSource.fileKeyRef Lifecycle.stopSignal
  VolumeProjection.podCertificate VolumeProjection.clusterTrustBundle`.split(/\s+/);

/** Not allowed in a template, or valid only together with others in ways that add nothing here. */
export const LEFT_OUT =
  `PodSpec.ephemeralContainers PodSpec.activeDeadlineSeconds PodSpec.restartPolicy PodSpec.resources PodSpec.hostUsers
  PodSpec.shareProcessNamespace PodSpec.overhead Container.restartPolicy Container.volumeDevices ResourceRequirements.claims ContainerPort.hostPort
  ContainerPort.name localhostProfile windowsOptions sysctls matchFields matchLabelKeys mismatchLabelKeys DownwardAPIVolumeFile.resourceFieldRef
  Probe.terminationGracePeriodSeconds SecurityContext.privileged dataSource dataSourceRef PersistentVolumeClaimSpec.volumeName
  PersistentVolumeClaimTemplate.metadata FlockerVolumeSource.datasetUUID FCVolumeSource.targetWWNs`.split(/\s+/);
