// Every built-in kind. Add a line here for each new folder.
export {
  mutatingWebhookConfiguration,
  validatingWebhookConfiguration,
  validatingAdmissionPolicy,
  validatingAdmissionPolicyBinding,
} from "./admission/kind.js";
export { apiService } from "./api-service/kind.js";
export { certificateSigningRequest } from "./certificate-signing-request/kind.js";
export { configMap } from "./config-map/kind.js";
export { controllerRevision } from "./controller-revision/kind.js";
export { cronJob } from "./cron-job/kind.js";
export { csiDriver, csiNode, csiStorageCapacity, volumeAttachment } from "./csi/kind.js";
export { customResourceDefinition } from "./custom-resource-definition/kind.js";
export { daemonSet } from "./daemon-set/kind.js";
export { deployment } from "./deployment/kind.js";
export { deploymentConfig } from "./deployment-config/kind.js";
export { deviceClass, resourceClaim, resourceClaimTemplate, resourceSlice } from "./device/kind.js";
export { endpoints, endpointSlice } from "./endpoints/kind.js";
export { coreEvent, event } from "./event/kind.js";
export { flowSchema, priorityLevelConfiguration } from "./flow-control/kind.js";
export { horizontalPodAutoscalerV1, horizontalPodAutoscalerV2 } from "./horizontal-pod-autoscaler/kind.js";
export { imageStream } from "./image-stream/kind.js";
export { ingress } from "./ingress/kind.js";
export { ingressClass } from "./ingress-class/kind.js";
export { ipAddress, serviceCidr } from "./ip-address/kind.js";
export { job } from "./job/kind.js";
export { lease } from "./lease/kind.js";
export { limitRange } from "./limit-range/kind.js";
export { namespace } from "./namespace/kind.js";
export { networkPolicy } from "./network-policy/kind.js";
export { node } from "./node/kind.js";
export { persistentVolume } from "./persistent-volume/kind.js";
export { persistentVolumeClaim } from "./persistent-volume-claim/kind.js";
export { pod } from "./pod/kind.js";
export { podDisruptionBudget } from "./pod-disruption-budget/kind.js";
export { podTemplate } from "./pod-template/kind.js";
export { priorityClass } from "./priority-class/kind.js";
export { role, clusterRole, roleBinding, clusterRoleBinding } from "./rbac/kind.js";
export { replicaSet } from "./replica-set/kind.js";
export { replicationController } from "./replication-controller/kind.js";
export { resourceQuota } from "./resource-quota/kind.js";
export { runtimeClass } from "./runtime-class/kind.js";
export { secret } from "./secret/kind.js";
export { service } from "./service/kind.js";
export { serviceAccount } from "./service-account/kind.js";
export { statefulSet } from "./stateful-set/kind.js";
export { storageClass, volumeAttributesClass } from "./storage-class/kind.js";
