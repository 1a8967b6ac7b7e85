// Asking the server, by dry run, what it makes of a write.
import {
  asNewObject,
  badOption,
  type Decision,
  type Hints,
  offerDropped,
  type Report,
  reviewAnswer,
  stubsBlamedFor,
  immutableOnServer,
  isAllocationRefusal,
  isQuotaFilledBy,
  isSameComplaint,
  plan,
  type Plan,
  planWithVerdict,
  withLeftoverAdvice,
  withServerWarnings,
} from "@deploywright/core";
import {
  attempt,
  DeploywrightError,
  describeRef,
  equal,
  hasReason,
  isLeft,
  type KubeObject,
  recreateRulesOf,
  unwrap,
} from "@deploywright/model";
import type { DryRunResult } from "../port/ports.js";
import { listAll } from "../port/read.js";
import { recall } from "./memory.js";
import { decideWithServer } from "./quiet.js";
import { dryRun } from "./send.js";
import type { Host, Subject } from "./subject.js";

type Recreate = Plan<KubeObject> & { action: "recreate" };

/** Refuses a `check` that is misspelt, or that the client cannot make. */
export function assertCanCheck(client: Host, check: unknown): void {
  if (check === undefined) return;
  if (check !== "server") badOption("check", 'must be "server"');
  if (!client.dryRun) badOption("check", "needs a client with dryRun");
}

/**
 * A decision whose write the server has accepted. Our own validation has no say.
 *
 * @param isPreview - Nothing will be written, so the report takes from the dry run what the server would rewrite.
 */
export async function decideChecked(subject: Subject, isPreview: boolean, hints: Hints = {}): Promise<Decision> {
  const { ref, live } = subject;
  const decision = await decideWithServer(subject, { ...hints, verdict: "accept" });
  const { plan: planned, dropped, stubs = [] } = decision;
  if (dropped !== undefined) await assertNoneUnknown(subject, planned);
  if (planned.action !== "create" && planned.action !== "update") return decision;

  let answer: DryRunResult;
  try {
    answer = await dryRun(subject, planned.action, planned.body);
  } catch (error) {
    if (planned.action === "create") throw error;
    const blamed = hasReason(error, "Invalid") ? stubsBlamedFor(error, stubs, hints) : undefined;
    if (blamed) return decideChecked(subject, isPreview, blamed);
    const recreate = await recreateInstead(subject, planned.body, withLeftoverAdvice(error, live, subject.options));
    return { plan: withServerWarnings(recreate, ref, await warningsAboutNew(subject, recreate.body)) };
  }
  const checked = withServerWarnings(planned, ref, answer.warnings);
  if (!isPreview) return { ...decision, plan: checked };
  const review = attempt(() => reviewAnswer(subject, { before: live, sent: planned.body, answer: answer.object }));
  if (isLeft(review)) return { ...decision, plan: checked };
  const { overridden, rollout = planned.rollout } = review.right;
  return { ...decision, plan: { ...checked, overridden, rollout } };
}

/** A plan leaves out the fields that the server once dropped. One that it still does not know is an error all the same. */
async function assertNoneUnknown(subject: Subject, report: Report): Promise<void> {
  const offer = offerDropped(subject, subject.live!, recall(subject).annotations);
  const answer = offer && (await dryRun(subject, "update", offer.body).catch(() => undefined));
  if (answer) withServerWarnings(report, subject.ref, answer.warnings);
}

/**
 * The recreate that takes the place of an update which the server refused, once the server has accepted the new
 * object. Throws if the object is at fault and not the change, or if a recreate is not allowed.
 */
export async function recreateInstead(subject: Subject, refused: KubeObject, refusal: unknown): Promise<Recreate> {
  const { client, kind, desired, live, options } = subject;
  if (!hasReason(refusal, "Invalid") || !client.dryRun) throw refusal;
  const isAllowed = options.onImmutable === "recreate" && !kind.neverRecreate;
  const ours = plan(desired, live, { ...options, onImmutable: "fail" });
  if (isLeft(ours) && ours.left.reason === "Immutable") {
    if (!isAllowed) throw ours.left;
  } else if (kind.neverRecreate || !(await isAboutTheChange(subject, refused, refusal))) throw refusal;

  const planned = unwrap(planWithVerdict(desired, live, options, "recreate")) as Recreate;
  await judgeSuccessor(subject, planned.body).catch((error: unknown) => {
    throw isAllowed ? error : refusal;
  });
  if (isAllowed) return planned;
  throw immutableOnServer(refusal);
}

/** A complaint that the same content does not meet as a new object is about the change. */
async function isAboutTheChange(subject: Subject, refused: KubeObject, refusal: DeploywrightError): Promise<boolean> {
  try {
    await judgeAsNew(subject, asNewObject(refused));
    return true;
  } catch (error) {
    if (hasReason(error, "Invalid")) return !isSameComplaint(refusal, error);
    // Quotas and policies have their say after validation.
    if (hasReason(error, "Forbidden")) return true;
    if (hasReason(error, "BadRequest", "Unsupported")) return false;
    throw error;
  }
}

/** Throws unless `body` could be created once the live object is gone, as far as the host can tell. */
export async function judgeSuccessor(subject: Subject, body: KubeObject): Promise<void> {
  await judgeAsNew(subject, body).catch((error: unknown) => {
    if (!hasReason(error, "Unsupported")) throw error;
  });
  await assertUnclaimed(subject, body);
}

async function judgeAsNew(subject: Subject, body: KubeObject): Promise<void> {
  const old = subject.live!;
  try {
    await dryRun(subject, "create", body);
  } catch (error) {
    // The name is checked last, and a quota last but one.
    if (hasReason(error, "AlreadyExists") || isQuotaFilledBy(subject.ref, old, error)) return;
    const rest = isAllocationRefusal(error) ? recreateRulesOf(subject.ref).withoutHeld?.(body, old) : undefined;
    if (rest === undefined || equal(rest, body)) throw error;
    await judgeAsNew(subject, rest);
  }
}

async function assertUnclaimed({ client, ref, live, writing }: Subject, body: KubeObject): Promise<void> {
  const claim = recreateRulesOf(ref).uncheckedClaim?.(body, live!);
  if (claim === undefined || !client.list) return;
  const page = await listAll({ list: client.list.bind(client) }, claim.holders, writing).catch((error: unknown) => {
    // A recreate does not demand the right to look into other namespaces.
    if (!hasReason(error, "Forbidden")) throw error;
  });
  const holder = page?.items.find((other) => claim.isHeldBy(other));
  if (holder === undefined) return;
  const message = `${describeRef(ref)}: ${claim.field} is already allocated to ${describeRef({ ...claim.holders, ...holder.metadata })}`;
  throw new DeploywrightError("Invalid", message, { field: claim.field });
}

/** A refusal carries no warnings, and the name is taken. So they are asked for under another. */
async function warningsAboutNew(subject: Subject, body: KubeObject): Promise<string[] | undefined> {
  const free = recreateRulesOf(subject.ref).withoutHeld?.(body, subject.live!) ?? body;
  const name = body.metadata.name.replace(/.$/, (last) => (last === "z" ? "y" : "z"));
  const answer = await dryRun(subject, "create", { ...free, metadata: { ...free.metadata, name } }).catch(
    () => undefined,
  );
  return answer?.warnings;
}
