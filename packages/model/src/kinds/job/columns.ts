import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, ageOf, at, type Column, countAt, NAME, text } from "../../catalog/columns.js";
import { conditionOf } from "../../object/conditions.js";
import type { KubeObject } from "../../object/object.js";
import { workloadColumns } from "../pod-template/columns.js";

function statusOf(job: KubeObject): string {
  const first = (...types: string[]): string | undefined => types.find((type) => conditionOf(job, type, "True"));
  const terminating = job.metadata.deletionTimestamp && "Terminating";
  return (
    first("Complete", "Failed") ?? terminating ?? first("Suspended", "FailureTarget", "SuccessCriteriaMet") ?? "Running"
  );
}

function completionsOf(job: KubeObject): string {
  const parallelism = countAt(job, "spec.parallelism");
  const wanted = at(job, "spec.completions") ?? (parallelism > 1 ? `1 of ${parallelism}` : "1");
  return `${countAt(job, "status.succeeded")}/${wanted}`;
}

function durationOf(job: KubeObject, now: number): string {
  const start = at(job, "status.startTime");
  const end = at(job, "status.completionTime");
  return start ? ageOf(start, end ? Date.parse(end) : now) : "";
}

export const COLUMNS: ByKind<readonly Column[]> = {
  "batch/Job": [
    NAME,
    text("Status", statusOf),
    text("Completions", completionsOf),
    text("Duration", durationOf),
    AGE,
    ...workloadColumns(),
  ],
};
