import { printable } from "@deploywright/model";
import type { Controller } from "../controller/controller.js";
import type { LeaderElector } from "../leader/elector.js";
import { messageOf } from "../monitoring/log.js";

/** The answer to one probe: `ok`, or a line for each thing that is wrong. */
export type Health = { ok: boolean; problems: string[] };

/** The two probes of a pod, for a host to serve. Neither does I/O. */
export interface HealthChecks {
  /** Every controller is synced and in touch with the server, or this replica is standing by and can see the Lease. */
  readiness(): Health;
  /** Fails only for what a restart would mend: a reconcile that passed its timeout and does not return. */
  liveness(): Health;
}

/** Options of {@link createHealthChecks}. */
export type HealthCheckOptions = {
  /** Every controller of the process. */
  readonly controllers: readonly Controller[];
  /** The election that the controllers run under. A standby must count as ready, or no rolling update could end. */
  readonly elector?: LeaderElector;
};

/** Makes the {@link HealthChecks} of a process. */
export function createHealthChecks({ controllers, elector }: HealthCheckOptions): HealthChecks {
  const check = (problemsOf: (controller: Controller) => string[]): Health =>
    verdict(controllers.flatMap((controller) => problemsOf(controller).map((text) => `${controller.name}: ${text}`)));
  return {
    readiness() {
      const election = elector?.status();
      if (election === undefined || election.leading) return check(readinessProblems);
      if (election.error !== undefined) return verdict([messageOf(election.error)]);
      return verdict(election.started && election.leader !== undefined ? [] : ["No leader has been elected"]);
    },
    liveness: () =>
      check((controller) => {
        const { stuck } = controller.status();
        return stuck > 0 ? [`${stuck} of its reconciles passed the timeout and have not returned`] : [];
      }),
  };
}

function readinessProblems(controller: Controller): string[] {
  const { started, synced, watchErrors } = controller.status();
  if (!started) return ["not running"];
  if (watchErrors.length > 0) return watchErrors.map((error) => error.message);
  return synced ? [] : ["waiting for its caches"];
}

const verdict = (problems: string[]): Health => ({ ok: problems.length === 0, problems: problems.map(printable) });
