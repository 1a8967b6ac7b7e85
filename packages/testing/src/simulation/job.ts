import {
  type Condition,
  formatTime,
  isPodReady,
  type LabelSelector,
  type Pod,
  type PodTemplate,
} from "@deploywright/model";
import { byExpendability, createPod, isActive } from "./pods.js";
import { isTerminating, POD, type Round, type Subject } from "./round.js";

export type Job = Subject & {
  spec: {
    selector: LabelSelector;
    template: PodTemplate;
    parallelism?: number;
    completions?: number;
    backoffLimit?: number;
    activeDeadlineSeconds?: number;
    suspend?: boolean;
  };
  status?: { startTime?: string; conditions?: Condition[]; [field: string]: unknown };
};

type Ending = { types: readonly string[]; reason: string; message: string };

const FAILED = ["FailureTarget", "Failed"];
const COMPLETED: Ending = {
  types: ["SuccessCriteriaMet", "Complete"],
  reason: "CompletionsReached",
  message: "Reached expected number of succeeded pods",
};
const GAVE_UP: Ending = {
  types: FAILED,
  reason: "BackoffLimitExceeded",
  message: "Job has reached the specified backoff limit",
};
const TIMED_OUT: Ending = {
  types: FAILED,
  reason: "DeadlineExceeded",
  message: "Job was active longer than specified deadline",
};

/** The Job controller, for Jobs that are not indexed. It replaces a failed pod at once. */
export async function syncJob(round: Round, job: Job): Promise<void> {
  const { parallelism = 1, completions, backoffLimit = 6, activeDeadlineSeconds, suspend, template } = job.spec;
  const isOver = job.status?.conditions?.some(
    ({ type, status }) => (type === "Complete" || type === "Failed") && status === "True",
  );
  if (isOver || isTerminating(job)) return;
  const pods = await round.claim<Pod>(job, POD);
  const active = pods.filter(isActive);
  const [succeeded = 0, failed = 0] = ["Succeeded", "Failed"].map(
    (phase) => pods.filter(({ status }) => status?.phase === phase).length,
  );
  const time = formatTime(round.now);
  const startTime = suspend ? undefined : (job.status?.startTime ?? time);

  // Without a count of completions, the first success means that the work has run out.
  const remaining = completions === undefined ? (succeeded > 0 ? active.length : parallelism) : completions - succeeded;
  let ending: Ending | undefined;
  if (failed > backoffLimit) ending = GAVE_UP;
  else if (remaining <= 0 && active.length === 0 && (succeeded > 0 || completions === 0)) ending = COMPLETED;
  else if (startTime && activeDeadlineSeconds && round.isOverdue(Date.parse(startTime) + activeDeadlineSeconds * 1000))
    ending = TIMED_OUT;

  const wanted = ending || suspend ? 0 : Math.max(0, Math.min(parallelism, remaining));
  for (let count = active.length; count < wanted; count++) if (await createPod(round, job, template)) break;
  for (const pod of byExpendability(active).slice(0, Math.max(0, active.length - wanted))) await round.delete(pod);
  const { types = [], ...cause } = ending ?? {};
  await round.setStatus(job, {
    startTime,
    completionTime: ending === COMPLETED ? time : undefined,
    active: ending ? 0 : active.length,
    ready: ending ? 0 : active.filter(isPodReady).length,
    succeeded,
    failed: failed + (ending ? active.length : 0),
    conditions: types.map((type) => ({
      type,
      status: "True",
      ...cause,
      lastProbeTime: time,
      lastTransitionTime: time,
    })),
  });
}
