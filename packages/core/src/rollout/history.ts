import {
  annotationOf,
  attempt,
  type HistoryRules,
  isObject,
  type KubeObject,
  podRulesOf,
  type PodTemplate,
  type Result,
  type StringMap,
  toWire,
} from "@deploywright/model";
import { isControlledBy, readList, readWorkload, ROLLING_KINDS, type RollingWorkload } from "./workload-input.js";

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

/** How the controller of one of {@link ROLLING_KINDS} keeps its history. */
export function historyRulesOf(kind: string): HistoryRules {
  return podRulesOf(kind)!.rollout!.history;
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

function readRevision(kind: string, holder: KubeObject): StoredRevision | undefined {
  const { revision, template: stored, cause } = historyRulesOf(kind).read(holder);
  if (typeof revision !== "number" || !isObject(stored) || !isObject(stored.spec)) return undefined;

  const { $patch: _, ...template } = stored as PodTemplate & { $patch?: string };
  if (template.metadata?.creationTimestamp === null) delete template.metadata.creationTimestamp;
  const { name, creationTimestamp, annotations } = holder.metadata;
  const changeCause = annotationOf(holder, CHANGE_CAUSE) ?? cause;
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
