// What the planner learns from the server's answers. `reconcile` sends the requests.
import {
  ensureIn,
  equalBySchema,
  formatPath,
  getIn,
  type JsonObject,
  type KubeObject,
  type ObjectInput,
  type Path,
  readAsKind,
  type StringMap,
  toWire,
} from "@deploywright/model";
import { partAt } from "../record/part.js";
import { ACCEPTED_PREFIX, RECORD_PREFIX } from "../record/record.js";
import { assess, refusalOf } from "./assess.js";
import {
  acceptanceOf,
  digestOfDrops,
  dropsAmong,
  dropWarnings,
  gapsOf,
  overriddenBy,
  type Comparison,
  wasSent,
} from "./cluster-work.js";
import type { Difference } from "./diff.js";
import { checkSameObject, identify } from "./identity.js";
import { type Intent, intentOf } from "./intent.js";
import { observe, toBody } from "./observe.js";
import type { PlanOptions } from "./options.js";
import { propose, touchesTemplate, withPartsOf } from "./propose.js";
import { toChange } from "./redact.js";
import type { Report } from "./report.js";
import { isSettled } from "./settled.js";

/** The input of a plan. Each function here throws as `plan` would fail. */
export type Request = { readonly desired: ObjectInput; readonly options: PlanOptions };

function intentFor({ desired, options }: Request, live: KubeObject): Intent {
  const identity = identify(desired, options);
  checkSameObject(live, identity);
  return intentOf(desired, identity, options, live);
}

const annotationOf = (object: KubeObject, key: string): string | undefined =>
  getIn(object, ["metadata", "annotations", key]) as string | undefined;

/** What the answer to a write shows. */
export type Review = Pick<Report, "overridden" | "warnings"> & {
  /** Whether the pod template did change, if there was one before. */
  readonly rollout: boolean | undefined;
  /** A digest of the declared fields that the server dropped. */
  readonly dropped: string | undefined;
  /** Annotations that the next plan needs if it is to be quiet, and that the answer lacks. */
  readonly missing: StringMap;
  /** The change to our annotation of accepted differences, if it needs one and a write can make it. */
  readonly acceptance: { readonly key: string; readonly text: string | undefined } | undefined;
};

/** Right after our write, whatever is not as we declared it is the cluster's doing. */
export function reviewAnswer(
  request: Request,
  write: { before?: KubeObject | undefined; sent: KubeObject; answer: KubeObject },
): Review {
  const { before, sent, answer } = write;
  const intent = intentFor(request, answer);
  const key = ACCEPTED_PREFIX + intent.manager;
  const rollout = before && templateChanged(before, answer, intent);
  if (annotationOf(answer, key) === undefined && isSettled(intent, answer))
    return { overridden: [], warnings: [], rollout, dropped: undefined, missing: {}, acceptance: undefined };

  const recordKey = RECORD_PREFIX + intent.manager;
  const record = annotationOf(sent, recordKey);
  const missing: StringMap =
    record !== undefined && record !== annotationOf(answer, recordKey) ? { [recordKey]: record } : {};
  // A cluster that does not keep our record would not keep the other annotation either.
  const canStore = intent.shared && !(recordKey in missing);
  const comparison = { intent, live: observe(answer, intent, missing) };
  const { differences, conceded, overridden } = propose(intent, comparison.live);
  const text = acceptanceOf(differences, comparison);
  const isStored = text === annotationOf(answer, key);
  if (text !== undefined && !isStored) missing[key] = text;
  const drops = dropsAmong([...conceded, ...differences], comparison);
  return {
    overridden: [...new Set([...overridden, ...overriddenBy(differences, comparison)].map(formatPath))],
    warnings: dropWarnings(drops),
    rollout,
    dropped: digestOfDrops(drops),
    missing,
    acceptance: canStore && !isStored ? { key, text } : undefined,
  };
}

/** The server's own object, to be sent back with only our annotation of accepted differences changed. */
export function withAcceptance(stored: KubeObject, { key, text }: NonNullable<Review["acceptance"]>): KubeObject {
  const body = toWire(stored) as KubeObject;
  delete body.metadata.managedFields;
  const annotations = ensureIn(body, ["metadata", "annotations"]);
  if (text === undefined) delete annotations[key];
  else annotations[key] = text;
  return body;
}

function templateChanged(before: KubeObject, after: KubeObject, { kind, templatePath }: Intent): boolean | undefined {
  if (!templatePath) return undefined;
  const templateOf = (object: KubeObject) => partAt(readAsKind(object, kind, {}), kind.schema, templatePath);
  const { value, schema } = templateOf(before);
  return !equalBySchema(value, templateOf(after).value, schema);
}

/** An update that asks the server a question. */
export type Trial<Finding> = { readonly body: KubeObject; readonly read: (answer: KubeObject) => Finding };

/** The differences at the given places between the live object and an answer. */
function effectAt(places: readonly { path: Path }[], answer: JsonObject, { intent, live }: Comparison): Difference[] {
  const { kind } = intent;
  const stored = readAsKind(answer, kind, {});
  return places.flatMap(({ path }) => {
    const { value: before, schema } = partAt(live.object, kind.schema, path);
    const after = partAt(stored, kind.schema, path).value;
    return equalBySchema(before, after, schema) ? [] : [{ path, before, after }];
  });
}

/** Has the server made room for what it once dropped? The finding is what it now stores. */
export function offerDropped(
  request: Request,
  object: KubeObject,
  remembered: StringMap | undefined,
): Trial<Pick<Report, "changes" | "rollout">> | undefined {
  const intent = intentFor(request, object);
  const live = observe(object, intent, remembered);
  const comparison = { intent, live };
  const declared = propose(intent, live, { resend: [] }).object;
  const drops = assess(propose(intent, live), comparison).drops.filter(
    (drop) => !refusalOf(withPartsOf(live.object, declared, [drop], intent), comparison),
  );
  if (drops.length === 0) return undefined;
  return {
    body: toBody(
      withPartsOf(live.object, declared, drops, intent),
      live,
      intent.shared ? live.parts.records : undefined,
    ),
    read(answer) {
      const effect = effectAt(drops, answer, comparison);
      const changes = effect.map((difference) => toChange(difference, intent.kind.confidential === true));
      return { changes, rollout: effect.some(({ path }) => touchesTemplate(path, intent)) };
    },
  };
}

/**
 * Is a change that looks immutable none at all, as the server would drop or rewrite it? There is no trial where that
 * cannot be. The finding is what to remember for the next plan.
 */
export function tryImmutable(
  request: Request,
  object: KubeObject,
  remembered: StringMap | undefined,
): Trial<StringMap> | undefined {
  const intent = intentFor(request, object);
  const live = observe(object, intent, remembered);
  const comparison = { intent, live };
  const { proposal, pending, accepted, refusal } = assess(propose(intent, live), comparison);
  if (!refusal) return undefined;
  // Without a record there is no telling what was sent, so any difference may be a webhook's work on the same input.
  const isAdopted = live.claims?.record.exists === false;
  const suspects = [
    ...accepted,
    ...pending.filter((one) => isAdopted || gapsOf(one, comparison).explainAll || wasSent(one.path, comparison)),
  ];
  if (refusalOf(withPartsOf(proposal.object, live.object, suspects, intent), comparison)) return undefined;
  return {
    body: toBody(proposal.object, live, live.parts.records),
    read(answer) {
      const text = acceptanceOf(
        suspects.filter((one) => effectAt([one], answer, comparison).length === 0),
        comparison,
      );
      return text === undefined ? { ...remembered } : { ...remembered, [ACCEPTED_PREFIX + intent.manager]: text };
    },
  };
}
