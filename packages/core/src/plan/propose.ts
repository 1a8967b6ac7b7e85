import { ANY, clone, getIn, isWithin, type KubeObject, listKeysAt, nodeAt, type Path } from "@deploywright/model";
import { carryOverCommon } from "./carry-over.js";
import { wasSent } from "./cluster-work.js";
import { diff, type Difference } from "./diff.js";
import { mergeOwners } from "./identity.js";
import { patternOf, withLiveAtIgnored } from "./ignore.js";
import { type Intent, join } from "./intent.js";
import { merge, type Merged, type MergeRules } from "./merge.js";
import type { Observed } from "./observe.js";

/** What the object should become, and how that differs from what it is. */
export type Proposal = Omit<Merged, "object"> & {
  readonly object: KubeObject;
  readonly differences: readonly Difference[];
};

export function propose(
  intent: Intent,
  live: Observed,
  { resend, dropWhole }: Pick<MergeRules, "resend" | "dropWhole"> = {},
): Proposal {
  const { kind, ref, templatePath } = intent;
  const { schema } = kind;
  const { claims, writers, parts } = live;
  const listKeys = (path: Path): readonly string[] | undefined => listKeysAt(writers, path, schema);
  const sparingIgnored = <T>(ours: T, theirs: T): T =>
    intent.ignored.reduce((value, pattern) => withLiveAtIgnored(value, theirs, pattern, schema) as T, ours);

  const declared = sparingIgnored(kind.beforeMerge ? clone(intent.content) : intent.content, parts.content);
  const yielded =
    kind.beforeMerge?.(join(ref, declared, intent), live.object, {
      isAsRecorded: (path) => wasSent(path, { intent, live }),
    }) ?? [];
  const omitsZeros = !kind.isCustom && !kind.hasSchema;
  const merged = merge(declared, parts.content, schema, { claims, omitsZeros, listKeys, resend, dropWhole });

  carryOverCommon(merged.object, declared, parts.content, templatePath);
  const finalizers = [...new Set([...parts.finalizers, ...intent.finalizers])];
  const owners = mergeOwners(intent.owners, parts.owners, ref);
  const object = sparingIgnored(join(ref, merged.object, { finalizers, owners }), live.object);
  kind.carryOver?.(object, live.object, {
    declared: join(ref, declared, intent),
    setByCluster: (path) =>
      getIn(parts.content, path) !== undefined &&
      writers.length > 0 &&
      !writers.some((writer) => nodeAt(writer, path, schema)),
  });

  const differences = diff(live.object, object, schema, listKeys).filter((found) => !isPrunedNull(found, intent, live));
  const { conceded, stubs, warnings } = merged;
  return { object, differences, conceded, stubs, warnings, overridden: [...yielded, ...merged.overridden] };
}

/** Without a schema, a null that live lacks may be one that the server prunes. It is sent, but is a change only if it is new. */
function isPrunedNull({ path, before, after }: Difference, { kind }: Intent, { claims }: Observed): boolean {
  if (after !== null || before !== undefined || (kind.hasSchema && !kind.defaultsUnknown)) return false;
  return !claims?.record.exists || claims.record.lists(path, null, ANY);
}

/** A copy of `target` with what `source` has, or lacks, at the given paths. */
export function withPartsOf(
  target: KubeObject,
  source: KubeObject,
  places: readonly { readonly path: Path }[],
  { kind }: Intent,
): KubeObject {
  return places.reduce(
    (object, { path }) => withLiveAtIgnored(object, source, patternOf(path), kind.schema) as KubeObject,
    target,
  );
}

/** Whether a change at this path changes the pod template. */
export function touchesTemplate(path: Path, { templatePath }: Intent): boolean {
  return templatePath !== undefined && isWithin(path, templatePath.slice(0, path.length));
}
