export { DeploywrightError, isLeft, isRight, refOf, unwrap } from "@deploywright/core";
export type {
  Condition, Container, DaemonSet, Deployment, EnvVar, ErrorDetails, IntOrPercent, KubeObject, LabelSelector, ManagedFieldsEntry, ObjectInput, ObjectMeta, OwnerReference, Pod, PodSpec, PodTemplate,
  Query, Reason, Ref, ReplicaSet, ReplicaStatus, RollingBounds, SourceRef, Workload, ReplicationController, ResourceList, ResourceRequirements, Result, StatefulSet, Stored, StringMap, Volume, Wire,
} from "@deploywright/core";
