import {
  type Decision,
  type Hints,
  type Plan,
  type Report,
  stubsBlamedFor,
  withLeftoverAdvice,
} from "@deploywright/core";
import { hasReason, type KubeObject } from "@deploywright/model";
import { deleteIfThere, deleterOf } from "./delete.js";
import { acceptAnswer, acceptLate, decideWithServer, offerAgain, type Outcome } from "./quiet.js";
import { recreate } from "./recreate.js";
import { send } from "./send.js";
import { judgeSuccessor, recreateInstead } from "./server-check.js";
import type { Subject } from "./subject.js";

export function reportOf({ action, changes, rollout, overridden, warnings }: Report): Report {
  return { action, changes, rollout, overridden, warnings };
}

/**
 * Sends what a decision calls for. Gives nothing if nothing was written.
 *
 * @param isChecked - The server has accepted the plan's body by dry run.
 */
export async function carryOut(
  subject: Subject,
  { plan: planned, dropped, stubs = [] }: Decision,
  isChecked: boolean,
  hints: Hints = {},
): Promise<Report | Outcome | undefined> {
  const {
    client,
    ref,
    options,
    writing: { signal },
  } = subject;
  const report = reportOf(planned);
  if (planned.action === "none") {
    const accepted = await acceptLate(subject, report);
    if (dropped === undefined) return accepted;
    return (await offerAgain(accepted ? { ...subject, live: accepted.object } : subject, dropped, report)) ?? accepted;
  }

  signal?.throwIfAborted();
  if (planned.action === "delete") {
    const { uid, resourceVersion } = planned.target;
    await deleteIfThere(deleterOf(client, ref), ref, { uid, resourceVersion, ...(signal && { signal }) }, subject.live);
    return report;
  }
  if (planned.action === "recreate") {
    if (!isChecked) await judgeSuccessor(subject, planned.body);
    return replace(subject, planned);
  }

  let object: KubeObject;
  try {
    object = await send(subject, planned.action, planned.body);
  } catch (error) {
    if (planned.action === "create" || !hasReason(error, "Invalid")) throw error;
    // Without a schema, only the server knows that a stub cannot stand.
    const blamed = stubsBlamedFor(error, stubs, hints);
    if (blamed) return carryOut(subject, await decideWithServer(subject, blamed), false, blamed);
    if (options.onImmutable !== "recreate") throw withLeftoverAdvice(error, subject.live, options);
    return replace(subject, await recreateInstead(subject, planned.body, error));
  }
  return acceptAnswer(subject, planned.body, { ...report, object }, dropped !== undefined);
}

async function replace(subject: Subject, planned: Plan<KubeObject> & { action: "recreate" }): Promise<Outcome> {
  const { object, warnings } = await recreate(subject, planned);
  return acceptAnswer(subject, planned.body, {
    ...reportOf(planned),
    warnings: [...planned.warnings, ...warnings],
    object,
  });
}
