import {
  clone,
  formatPath,
  getIn,
  isEmpty,
  type KubeObject,
  type Path,
  type StringMap,
  withDefaults,
} from "@deploywright/model";
import { ACCEPTED_PREFIX, RECORD_PREFIX } from "../record/record.js";
import { adoptionWarnings, checkAdoption, leftoverAdvice } from "./adoption.js";
import { assess, type Assessment, refusalOf, without, withStatus } from "./assess.js";
import { carryOver, REPLICAS } from "./carry-over.js";
import {
  acceptanceOf,
  digestOfDrops,
  dropWarnings,
  gapsOf,
  isInTemplate,
  overriddenBy,
  type Comparison,
} from "./cluster-work.js";
import { bodyToCreate } from "./create.js";
import { type Decision, type Hints, stubsBlamedFor } from "./decision.js";
import { deleteTarget } from "./delete.js";
import { diff } from "./diff.js";
import { join } from "./intent.js";
import { KEEP_PATHS } from "./keep-markers.js";
import { toBody } from "./observe.js";
import { propose, withPartsOf } from "./propose.js";
import { recordFor, recordIsStale } from "./recording.js";
import { toChange } from "./redact.js";
import { invalidUpdate } from "./refusal.js";
import type { Plan, Report } from "./report.js";
import { transferFields } from "./take-over.js";

const HELM_WARNING = "Helm still lists the object in its release, so helm uninstall may delete it";

export function planUpdate(comparison: Comparison, hints: Hints): Decision {
  const { intent, live } = comparison;
  const { kind, options } = intent;
  checkAdoption(intent, live);
  const assessment = assessUpdate(comparison, hints);
  const { proposal, pending, accepted, drops, rollout, refusal } = assessment;
  const changes = pending.map((difference) => toChange(difference, kind.confidential === true));
  const overridden = [...new Set([...proposal.overridden, ...overriddenBy(accepted, comparison)].map(formatPath))];
  const warnings = [...intent.warnings, ...proposal.warnings, ...dropWarnings(drops)];
  const dropped = digestOfDrops(drops);

  const recordNeedsWrite = (): boolean =>
    live.claims ? recordIsStale(intent, live.claims) : !isEmpty(live.parts.records);
  if (pending.length === 0 && hints.verdict !== "recreate" && !recordNeedsWrite())
    return { plan: { action: "none", changes, rollout, overridden, warnings }, dropped };

  warnings.push(...adoptionWarnings(intent, live));
  const mayRecreate = options.onImmutable === "recreate" && !kind.neverRecreate;
  if (refusal && hints.verdict === undefined && !mayRecreate) throw refusal;
  if (hints.verdict ? hints.verdict === "recreate" : refusal)
    return { plan: planRecreate(comparison, proposal.object, { rollout, warnings }, hints) };

  const next = objectToSend(assessment, comparison);
  const { stubs } = proposal;
  const invalid = hints.verdict
    ? undefined
    : invalidUpdate(withStatus(next, live.status), withStatus(live.object, live.status), kind, () =>
        leftoverAdvice(options, live.writers),
      );
  if (invalid) {
    const blamed = stubsBlamedFor(invalid, stubs, hints);
    if (!blamed) throw invalid;
    return planUpdate(comparison, blamed);
  }

  const body = toBody(next, live, annotationsToSend(assessment, comparison));
  const transfer = transferFields(
    getIn(live.input, ["metadata", "managedFields"]),
    options.takeOver ?? [],
    intent.manager,
    kind,
  );
  if (transfer) body.metadata.managedFields = transfer.entries;
  if (transfer?.from.has("helm")) warnings.push(HELM_WARNING);
  const withheld =
    drops.length > 0 && (next !== proposal.object || drops.some(({ path }) => isConceded(path, assessment)));
  return {
    plan: { action: "update", changes, rollout, overridden, warnings, body },
    dropped: withheld ? dropped : undefined,
    stubs,
  };
}

const isConceded = (path: Path, { proposal }: Assessment): boolean =>
  proposal.conceded.some((other) => other.path === path);

function assessUpdate(comparison: Comparison, { dropWhole }: Hints): Assessment {
  const { intent, live } = comparison;
  const first = assess(propose(intent, live, { dropWhole }), comparison);
  if (!first.rollout || !first.proposal.conceded.some(({ path }) => isInTemplate(path, intent))) return first;
  // The pods roll anyway, so admission gets to see what we declared instead of its own earlier work.
  const resent = assess(propose(intent, live, { dropWhole, resend: intent.templatePath }), comparison);
  return resent.refusal ? first : resent;
}

/** The cluster's work stays as it is. But what it dropped is offered again, and so is a template that rolls anyway. */
function objectToSend({ proposal, accepted, rollout }: Assessment, comparison: Comparison): KubeObject {
  const { intent, live } = comparison;
  if (accepted.length === 0) return proposal.object;
  const resent = accepted.filter(
    (difference) =>
      (rollout && isInTemplate(difference.path, intent)) || gapsOf(difference, comparison).gaps.length > 0,
  );
  const bold = withPartsOf(proposal.object, live.object, without(accepted, resent), intent);
  return resent.length > 0 && refusalOf(bold, comparison) ? withPartsOf(bold, live.object, resent, intent) : bold;
}

function annotationsToSend({ accepted }: Assessment, comparison: Comparison): StringMap | undefined {
  const { intent, live } = comparison;
  if (!live.claims) return undefined;
  const annotations = Object.assign({}, live.parts.records);
  annotations[RECORD_PREFIX + intent.manager] = recordFor(intent, live.claims);
  // Only a write of its own adds the other annotation, so that a cluster which refuses it blocks no change.
  const key = ACCEPTED_PREFIX + intent.manager;
  if (annotations[key] === undefined) return annotations;
  const acceptance = acceptanceOf(accepted, comparison);
  if (acceptance === undefined) delete annotations[key];
  else annotations[key] = acceptance;
  return annotations;
}

/** A new object starts from what is declared, but keeps its owners, its keep markers and the count that an autoscaler chose. */
function planRecreate(
  { intent, live }: Comparison,
  merged: KubeObject,
  { rollout, warnings }: Pick<Report, "rollout" | "warnings">,
  hints: Hints,
): Plan<KubeObject> {
  const { kind, ref, finalizers } = intent;
  const content = clone(intent.content);
  carryOver(content, intent.managed, live.parts.content, REPLICAS);
  for (const path of KEEP_PATHS) carryOver(content, intent.content, merged, path);
  const owners = merged.metadata.ownerReferences ?? [];
  const body = bodyToCreate({ ...intent, content, owners }, hints);
  // What others added is lost too, and a dry run must show that.
  const stored = withDefaults(join(ref, content, { finalizers, owners }), kind.schema) as KubeObject;
  const changes = diff(live.object, stored, kind.schema, () => undefined).map((difference) =>
    toChange(difference, kind.confidential === true),
  );
  return {
    action: "recreate",
    changes,
    rollout,
    overridden: [],
    warnings,
    target: deleteTarget(ref, live.input),
    body,
  };
}
