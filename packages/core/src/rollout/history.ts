import {
  annotationOf,
  attempt,
  countAnnotation,
  DEPLOYMENT_ANNOTATIONS,
  deploymentVersion,
  getIn,
  isObject,
  type KubeObject,
  type PodTemplate,
  type Result,
  type StringMap,
  toWire,
} from "@deploywright/model";
import { isControlledBy, readList, readWorkload, ROLLING_KINDS, type RollingWorkload } from "./workload-input.js";

export const REVISION_ANNOTATION = "deployment.kubernetes.io/revision";
const CHANGE_CAUSE = "kubernetes.io/change-cause";

/** One entry of a workload's history. */
export type Revision = {
  revision: number;
  /** The ReplicaSet, ControllerRevision or ReplicationController that holds it. */
  name: string;
  /** The `kubernetes.io/change-cause` annotation; for a DeploymentConfig without one, what triggered the version. */
  changeCause?: string;
  createdAt?: string;
  images: string[];
  template: PodTemplate;
};

/** A revision, with the annotations of the object that holds it. */
export type StoredRevision = Revision & { annotations: StringMap };

/** The kind of object in which a workload's controller keeps its history. */
export function revisionKindOf(kind: string): { apiVersion: string; kind: string } {
  if (kind === "DeploymentConfig") return { apiVersion: "v1", kind: "ReplicationController" };
  return { apiVersion: "apps/v1", kind: kind === "Deployment" ? "ReplicaSet" : "ControllerRevision" };
}

/**
 * A workload's history, oldest first, from ReplicaSets (Deployment), ControllerRevisions (StatefulSet, DaemonSet)
 * or ReplicationControllers (DeploymentConfig). Candidates that the workload does not control are left out.
 */
export function revisionsOf(workload: object, candidates: readonly object[]): Result<Revision[]> {
  return attempt(() =>
    storedRevisions(readWorkload(workload, ROLLING_KINDS, "list revisions"), candidates).map(
      ({ annotations: _, ...revision }) => revision,
    ),
  );
}

export function storedRevisions(workload: RollingWorkload, candidates: readonly object[]): StoredRevision[] {
  return readList(candidates, "the revisions")
    .filter((candidate) => isControlledBy(candidate, workload))
    .flatMap((holder) => readRevision(workload.kind, toWire(holder) as KubeObject) ?? [])
    .sort((a, b) => a.revision - b.revision);
}

/** The revision that a Deployment or ReplicaSet is at. */
export function deploymentRevision(object: KubeObject): number | undefined {
  return countAnnotation(object, REVISION_ANNOTATION);
}

function readRevision(kind: string, holder: KubeObject): StoredRevision | undefined {
  const isConfig = kind === "DeploymentConfig";
  const isPatch = revisionKindOf(kind).kind === "ControllerRevision";
  const revision = isPatch ? holder.revision : isConfig ? deploymentVersion(holder) : deploymentRevision(holder);
  const stored = getIn(isPatch ? holder.data : holder, ["spec", "template"]);
  if (typeof revision !== "number" || !isObject(stored) || !isObject(stored.spec)) return undefined;

  const { $patch: _, ...template } = stored as PodTemplate & { $patch?: string };
  if (kind === "Deployment") delete template.metadata?.labels?.["pod-template-hash"];
  if (template.metadata?.creationTimestamp === null) delete template.metadata.creationTimestamp;
  const { name, creationTimestamp, annotations } = holder.metadata;
  const changeCause =
    annotationOf(holder, CHANGE_CAUSE) ??
    (isConfig ? annotationOf(holder, DEPLOYMENT_ANNOTATIONS.statusReason) : undefined);
  return {
    revision,
    name,
    ...(changeCause && { changeCause }),
    ...(creationTimestamp && { createdAt: creationTimestamp }),
    images: imagesOf(template),
    template,
    annotations: annotations ?? {},
  };
}

/** The images of a template's regular containers, in order. */
export function imagesOf(template: PodTemplate): string[] {
  const { containers } = template.spec;
  return Array.isArray(containers) ? containers.map((container) => container?.image ?? "") : [];
}
