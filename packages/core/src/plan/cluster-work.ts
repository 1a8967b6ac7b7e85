// Our knowledge of a server is never complete. These rules tell which differences are the cluster's doing, so that
// they cost one write at most: no loop, no rollout and no recreate.
import { ANY, formatPath, isWithin, type Path } from "@deploywright/model";
import { findAccepted, writeAccepted } from "../record/accepted.js";
import { digestOf } from "../record/digest.js";
import { partAt } from "../record/part.js";
import { ACCEPTED_PREFIX } from "../record/record.js";
import { type Difference, onlyAddsFields } from "./diff.js";
import { type Gap, type Gaps, gapsAt } from "./gaps.js";
import type { Intent } from "./intent.js";
import type { Observed } from "./observe.js";
import { holdsSecretValue } from "./redact.js";

/** An update under consideration. */
export type Comparison = { readonly intent: Intent; readonly live: Observed };

export function gapsOf({ path, after }: Difference, { intent, live }: Comparison): Gaps {
  return gapsAt(path, after, live.input, intent.kind.schema);
}

/** Whether only fields that our schema lacks differ. The server probably drops them, or else it judges them. */
export function concernsOnlyUnknown(difference: Difference, comparison: Comparison): boolean {
  const { gaps, explainAll } = gapsOf(difference, comparison);
  return explainAll && gaps.every(({ isKnown }) => !isKnown);
}

/** Whether our last write declared at this path what is declared now. */
export function wasSent(path: Path, { intent, live: { claims } }: Comparison): boolean {
  const { value, schema } = partAt(intent.managed, intent.kind.schema, path);
  return value !== undefined && claims !== undefined && claims.record.lists(path, value, schema);
}

/**
 * Whether the difference, if it is in a field that nobody can edit, must be the server's work: it lacks fields that we
 * sent, or has one that we did not.
 */
export function isServersIfImmutable(difference: Difference, comparison: Comparison): boolean {
  const { path, before, after } = difference;
  const { claims } = comparison.live;
  if (after !== undefined) return wasSent(path, comparison) && gapsOf(difference, comparison).explainAll;
  return (
    claims?.recordIsCurrent === true &&
    claims.ourNode(path) !== undefined &&
    claims.record.entryAt(path) === undefined &&
    !claims.evidence.applied.isTaken(path, before, ANY, true) &&
    partAt(comparison.intent.content, comparison.intent.kind.schema, path).value === undefined
  );
}

/** Tools keep a copy of a Secret's manifest in an annotation. Of that, only its presence counts. */
const unlessManifest = (annotation: unknown): unknown =>
  typeof annotation === "string" && /\b(?:data|stringData)"?:/.test(annotation) ? true : annotation;

function digestFor(difference: Difference, comparison: Comparison): string | undefined {
  const { path, before, after } = difference;
  const text = formatPath(path);
  if (!comparison.intent.kind.confidential || !holdsSecretValue(path)) return digestOf([text, before, after], ANY);
  // A digest hides nothing, so none is taken of a Secret's value.
  if (path[0] === "metadata") return digestOf([text, unlessManifest(before), unlessManifest(after)], ANY);
  return before === undefined && concernsOnlyUnknown(difference, comparison) ? digestOf(text, ANY) : undefined;
}

/** The text of the annotation that accepts these differences. */
export function acceptanceOf(differences: readonly Difference[], comparison: Comparison): string | undefined {
  return writeAccepted(differences.flatMap((difference) => digestFor(difference, comparison) ?? []));
}

/** Those of the differences that the server's answer to an earlier write already had. */
export function acceptedAmong(differences: readonly Difference[], comparison: Comparison): Difference[] {
  const text = comparison.live.records[ACCEPTED_PREFIX + comparison.intent.manager];
  if (text === undefined) return [];
  const digests = differences.map((difference) => digestFor(difference, comparison));
  const accepted = findAccepted(
    text,
    digests.filter((digest) => digest !== undefined),
  );
  return differences.filter((_, i) => accepted.has(digests[i] as string));
}

/** The paths to report for differences that stay. In shared mode, a default that we did not know overrides nothing. */
export function overriddenBy(differences: readonly Difference[], { intent }: Comparison): Path[] {
  const isRewrite = ({ before, after }: Difference): boolean => after !== undefined && !onlyAddsFields(after, before);
  return differences.filter((difference) => !intent.shared || isRewrite(difference)).map(({ path }) => path);
}

/** A difference that stays, in which the server has dropped fields. */
export type Drop = Difference & { readonly gaps: readonly Gap[] };

export function dropsAmong(differences: readonly Difference[], comparison: Comparison): Drop[] {
  return differences
    .map((difference) => ({ ...difference, gaps: gapsOf(difference, comparison).gaps }))
    .filter(({ gaps }) => gaps.length > 0);
}

const MOST_WARNINGS = 20;
const DROPPED = "was sent, but the server dropped it. Check its name, and that the server has it";

export const isDropWarning = (warning: string): boolean => warning.endsWith(DROPPED);

/** A field that our schema lacks has a warning already. */
export function dropWarnings(drops: readonly Drop[]): string[] {
  return drops
    .flatMap(({ gaps }) => gaps.filter(({ isKnown, mayBeOmitted }) => isKnown && !mayBeOmitted))
    .slice(0, MOST_WARNINGS)
    .map(({ path }) => `${formatPath(path)} ${DROPPED}`);
}

/** Changes when other fields are dropped, or when our schema learns of one. Undefined if none is. */
export function digestOfDrops(drops: readonly Drop[]): string | undefined {
  const gaps = drops.flatMap((drop) => drop.gaps.map(({ path, isKnown }) => `${formatPath(path)} ${isKnown}`));
  return gaps.length > 0 ? digestOf(gaps.sort(), ANY) : undefined;
}

export const isInTemplate = (path: Path, { templatePath }: Intent): boolean =>
  templatePath !== undefined && isWithin(path, templatePath);
