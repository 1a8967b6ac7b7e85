import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, ageOf, at, type Column, field, NAME, NONE, size, text } from "../../catalog/columns.js";
import { workloadColumns } from "../pod-template/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "batch/CronJob": [
    NAME,
    field("Schedule", "spec.schedule"),
    field("Timezone", "spec.timeZone", NONE),
    text("Suspend", (job) => (at(job, "spec.suspend") ? "True" : "False")),
    size("Active", "status.active"),
    text("Last Schedule", (job, now) => {
      const time = at(job, "status.lastScheduleTime");
      return time ? ageOf(time, now) : NONE;
    }),
    AGE,
    ...workloadColumns("spec.jobTemplate.spec"),
  ],
};
