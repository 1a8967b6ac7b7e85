// The server has the last word on what it stores. These steps take its word, so that the next pass sends nothing.
import {
  decide,
  type Decision,
  type Hints,
  isDropWarning,
  offerDropped,
  type Report,
  type Review,
  reviewAnswer,
  tryImmutable,
  withAcceptance,
} from "@deploywright/core";
import {
  attempt,
  DeploywrightError,
  describeRef,
  isEmpty,
  isLeft,
  type KubeObject,
  type Result,
  type StringMap,
  unwrap,
} from "@deploywright/model";
import { readObject } from "../port/read.js";
import { retryOnConflict } from "../port/retry.js";
import { recall, remember } from "./memory.js";
import { send, tryUpdate } from "./send.js";
import type { Subject } from "./subject.js";

/** What a reconcile did, and the object as it now is. */
export type Outcome = Report & { object: KubeObject };

/** Whether the same request would be refused again. */
const isRefusal = (error: unknown): boolean =>
  error instanceof DeploywrightError && (!error.retryable || error.reason === "Forbidden");

const looksImmutable = (decision: Result<Decision>): boolean =>
  isLeft(decision) ? decision.left.reason === "Immutable" : decision.right.plan.action === "recreate";

/** Plans. What looks like an immutable change, but may be a field that the server drops, is first put to the server. */
export async function decideWithServer(subject: Subject, hints?: Hints): Promise<Decision> {
  const { client, desired, live, options } = subject;
  const memory = recall(subject);
  const decideWith = (remembered: StringMap | undefined): Result<Decision> =>
    attempt(() => decide(desired, live, options, { ...hints, remembered }));
  let remembered = memory.annotations;
  let decision = decideWith(remembered);
  if (memory.unstored?.text !== undefined && looksImmutable(decision)) {
    // Where a field can be edited, a failed second write costs one more update. Here it would cost the object.
    remembered = { ...remembered, [memory.unstored.key]: memory.unstored.text };
    decision = decideWith(remembered);
  }
  const trial = looksImmutable(decision) && live && client.dryRun ? tryImmutable(subject, live, remembered) : undefined;
  if (!trial) return unwrap(decision);

  const answer = await tryUpdate(subject, trial.body).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
  });
  if (!answer) return unwrap(decision);
  const annotations = trial.read(answer);
  remember(subject, live, { ...memory, annotations });
  return unwrap(decideWith(annotations));
}

/**
 * Reads the answer to a write. Where the next plan would write again, a second write stores that the answer is accepted.
 * That one's failure is never the caller's: a later pass tries again.
 *
 * @param withheld - The write left out fields that the server once dropped.
 */
export async function acceptAnswer(
  subject: Subject,
  sent: KubeObject,
  outcome: Outcome,
  withheld = false,
): Promise<Outcome> {
  const answer = outcome.object;
  const before = outcome.action === "update" ? subject.live : undefined;
  const reviewed = attempt(() => reviewAnswer(subject, { before, sent, answer }));
  if (isLeft(reviewed)) return outcome;
  const { overridden, warnings, rollout = outcome.rollout, dropped, missing, acceptance } = reviewed.right;

  let object = answer;
  let mustRemember = acceptance === undefined;
  let unstored: Review["acceptance"];
  try {
    if (acceptance) {
      object = await storeAcceptance(subject, answer, acceptance);
      mustRemember = object.metadata?.annotations?.[acceptance.key] !== acceptance.text;
    }
  } catch (error) {
    mustRemember = isRefusal(error);
    if (!mustRemember) unstored = acceptance;
  }
  remember(subject, answer, {
    annotations: mustRemember && !isEmpty(missing) ? missing : undefined,
    unstored,
    offered: withheld ? recall(subject, answer).offered : dropped,
  });
  const allWarnings = [...new Set([...outcome.warnings, ...warnings])];
  const accepted = {
    action: outcome.action,
    changes: outcome.changes,
    rollout,
    overridden,
    warnings: allWarnings,
    object,
  };
  return withheld && dropped
    ? ((await offerAgain({ ...subject, live: object }, dropped, accepted)) ?? accepted)
    : accepted;
}

/** Tries a failed second write again, in a pass that has nothing else to send. Its failure is never the caller's. */
export async function acceptLate(subject: Subject, report: Report): Promise<Outcome | undefined> {
  const { live } = subject;
  const { unstored, ...memory } = recall(subject);
  if (!live || !unstored) return undefined;
  const { key, text } = unstored;
  let object: KubeObject | undefined;
  try {
    if (live.metadata.annotations?.[key] !== text) object = await storeAcceptance(subject, live, unstored);
  } catch (error) {
    if (!isRefusal(error)) return undefined;
  }
  const mustRemember = text !== undefined && (object ?? live).metadata?.annotations?.[key] !== text;
  remember(subject, live, mustRemember ? { ...memory, annotations: { ...memory.annotations, [key]: text } } : memory);
  return object && { ...report, object };
}

/** The digests hold for any later version of the object, so a controller's write in between costs only a read. */
function storeAcceptance(
  subject: Subject,
  answer: KubeObject,
  acceptance: NonNullable<Review["acceptance"]>,
): Promise<KubeObject> {
  const { client, ref, writing } = subject;
  return retryOnConflict(async (fresh) => {
    const stored = fresh ? await readObject(client, ref, { fresh, signal: writing.signal }) : answer;
    if (!stored || stored.metadata.uid !== answer.metadata.uid)
      throw new DeploywrightError("NotFound", `${describeRef(ref)} was deleted after our write`);
    return send(subject, "update", withAcceptance(stored, acceptance));
  }, writing.signal);
}

/**
 * Once in each process, sends again what the server dropped, as an upgrade may have made room for it. A client that
 * can is asked by dry run first. Gives nothing if nothing changed. Its failure is never the caller's.
 */
export async function offerAgain(subject: Subject, dropped: string, report: Report): Promise<Outcome | undefined> {
  const { live } = subject;
  const memory = recall(subject);
  if (!live || memory.offered === dropped) return undefined;
  try {
    const offer = offerDropped(subject, live, memory.annotations);
    const preview = offer && (await tryUpdate(subject, offer.body));
    if (offer && (!preview || offer.read(preview).changes.length > 0)) {
      const object = await send(subject, "update", offer.body);
      const { changes, rollout } = offer.read(object);
      const action = report.action === "none" && changes.length > 0 ? "update" : report.action;
      // The warnings of dropped fields are those of the new answer.
      const warnings = report.warnings.filter((warning) => !isDropWarning(warning));
      const outcome = { action, changes: [...report.changes, ...changes], rollout, overridden: [], warnings, object };
      const accepted = await acceptAnswer(subject, offer.body, outcome);
      return { ...accepted, rollout: report.rollout || rollout };
    }
  } catch (error) {
    if (!isRefusal(error)) return undefined;
  }
  remember(subject, live, { ...memory, offered: dropped });
  return undefined;
}
