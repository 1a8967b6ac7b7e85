import {
  attempt,
  DeploywrightError,
  describeRef,
  isLeft,
  type KubeObject,
  type ObjectInput,
  type Ref,
  refOf,
  type Result,
  unwrap,
} from "@deploywright/model";
import { plan, triggerSourceRefs } from "../plan/plan.js";
import type { Plan } from "../plan/report.js";
import { readList } from "../rollout/workload-input.js";
import { objectKey } from "./set-id.js";
import { declaredBeside, type Member, type ObjectSet, type PlanAllOptions, readSet, stagesOf } from "./members.js";
import { type ObjectOutcome, PRUNING_SKIPPED, type SetOutcome, summarizeSet } from "./outcome.js";
import { judgeForPruning, spareForOtherSets } from "./prune.js";
import { objectAfter, SetSources } from "./sources.js";
import { inWaves } from "./stages.js";

/** The plans for a set of objects. A `body` holds a Secret's values, so do not log it. */
export type SetPlan = SetOutcome<Plan<KubeObject>>;

type Planned = ObjectOutcome<Plan<KubeObject>>;

/**
 * Plans a set of objects, in the order to apply them. A trigger whose source is in the set uses the new content.
 * It fails as a whole only for bad options; each object has its own plan or error. It keeps no inventory.
 *
 * Caveats: a Secret's digest is salted with its uid, which a new one lacks. A workload that it triggers then gets a
 * warning, and must be planned again once the Secret is stored.
 *
 * @param live - What exists: the declared objects, their triggers' sources, and whatever pruning should consider.
 */
export function planAll<T extends ObjectInput>(
  desired: readonly T[],
  live: readonly (object | undefined | null)[] = [],
  options: PlanAllOptions = {},
): Result<SetPlan> {
  return attempt(() => {
    const set = readSet(desired, options);
    const existing = readLive(live);
    const byKey = new Map(existing.map((object) => [objectKey(refOf(object)), object]));
    // A custom kind may be cluster-scoped although it was declared with a namespace.
    const find = (ref: Ref) => byKey.get(objectKey(ref)) ?? byKey.get(objectKey({ ...ref, namespace: undefined }));
    const sources = new SetSources(set);
    const results = stagesOf(set)
      .flat()
      .map((member): Planned => {
        const { ref, index } = member;
        const planned = attempt(() => planMember(member, set, sources, find));
        return isLeft(planned)
          ? { ref, index, error: sources.explain(planned.left, member) }
          : { ref, index, ...planned.right };
      });

    if (set.pruning === undefined) return summarizeSet(results, [], []);
    if (results.some(({ error }) => error)) return summarizeSet(results, [], [PRUNING_SKIPPED]);
    const declared = new Set(results.map(({ ref }) => find(ref)));
    const { pruned, warnings } = planPruning(
      set,
      existing.filter((object) => !declared.has(object)),
      options,
    );
    return summarizeSet(results, pruned, warnings);
  });
}

function readLive(live: unknown): KubeObject[] {
  const objects = readList(live, "live");
  const untyped = objects.find(({ apiVersion, kind }) => typeof apiVersion !== "string" || typeof kind !== "string");
  if (untyped === undefined) return objects;
  const message = `The live object ${describeRef({ ...untyped.metadata, kind: "named" })} lacks its apiVersion or kind, as the items of a typed list do. Add them.`;
  throw new DeploywrightError("Invalid", message, { field: "kind" });
}

function planMember(
  member: Member,
  set: ObjectSet,
  sources: SetSources,
  find: (ref: Ref) => KubeObject | undefined,
): Plan<KubeObject> {
  if (member.refusal) throw member.refusal;
  const options = sources.optionsOf(member);
  const warnings: string[] = [];
  const contents = unwrap(triggerSourceRefs(member.desired, options)).map((source) => {
    if (!sources.declares(source)) return sources.outside(source, member, find(source));
    const content = sources.declared(source, member);
    if (source.kind === "Secret" && content && !content.metadata.uid) {
      warnings.push(
        `${describeRef(source)} has no uid yet, which its digest needs. Plan this object again once it is stored`,
      );
    }
    return content;
  });
  const live = find(member.ref);
  const spared = spareForOtherSets(set, member, live);
  if (spared) return spared.report;
  const planned = unwrap(
    plan(declaredBeside(member, set, live), live, { ...options, sources: [...(options.sources ?? []), ...contents] }),
  );
  sources.note(member, objectAfter(planned, live));
  return { ...planned, warnings: [...planned.warnings, ...warnings] } as Plan<KubeObject>;
}

function planPruning(set: ObjectSet, undeclared: KubeObject[], { namespace }: PlanAllOptions) {
  const verdicts = undeclared.flatMap((object) => {
    const ref = refOf(object);
    return judgeForPruning(set, ref, object) ?? judgeForPruning(set, { ...ref, namespace }, object) ?? [];
  });
  const deletes = verdicts.filter((verdict) => verdict.outcome === "delete");
  return {
    pruned: inWaves(deletes)
      .flat()
      .reverse()
      .flat()
      .map(({ ref, plan }): Planned => ({ ref, ...plan })),
    warnings: verdicts.flatMap((verdict) => (verdict.outcome === "keep" ? verdict.warning : [])),
  };
}
