import {
  declaredBeside,
  finalizerWarning,
  foreignFinalizersOf,
  type Member,
  objectAfter,
  type SetSources,
  spareForOtherSets,
} from "@deploywright/core";
import { hasReason, type KubeObject } from "@deploywright/model";
import { readObject } from "../port/read.js";
import { type MaybeReconciled, reconcileOne } from "../reconcile/reconcile.js";
import type { Host } from "../reconcile/subject.js";
import type { SetRun } from "./set-run.js";
import { viewOf } from "./view.js";

/** How one member is reconciled, where that is not the same for the whole pass. */
export type MemberSettings = Pick<SetRun, "dryRun" | "check"> & {
  readonly client: Host;
  readonly sources: SetSources;
  /** The server may not serve its kind yet, which then counts as "it does not exist". */
  readonly mayBeUnserved?: boolean;
  readonly hasNewSchema?: boolean;
};

/** Reconciles one member. Its triggers see their sources as they are once the whole set is applied. */
export async function reconcileMember(
  { set, signal, logger, wait }: SetRun,
  member: Member,
  { client, sources, dryRun, check, mayBeUnserved, hasNewSchema = false }: MemberSettings,
): Promise<MaybeReconciled<KubeObject>> {
  const reader: Pick<Host, "get"> = {
    async get(ref, reading) {
      if (reading?.triggerSource && sources.declares(ref)) return sources.declared(ref, member);
      const live = await readObject(client, ref, reading).catch((error: unknown) => {
        if (mayBeUnserved && hasReason(error, "UnknownKind")) return undefined;
        throw error;
      });
      return reading?.triggerSource ? sources.outside(ref, member, live) : live;
    },
  };
  const view = mayBeUnserved || member.options.rolloutTriggers ? viewOf(client, reader) : client;
  const options = { ...sources.optionsOf(member), dryRun, check, signal, logger };
  let previewed: KubeObject | undefined;
  let warning: string | undefined;
  try {
    const outcome = await reconcileOne(view, member.desired, options, {
      hasNewSchema,
      declare: (live) => declaredBeside(member, set, live),
      spare: (live) => spareForOtherSets(set, member, live),
      onPlan(planned, live) {
        previewed = objectAfter(planned, live);
        const mayHang = planned.action === "delete" && !wait && foreignFinalizersOf(live!).length > 0;
        warning = mayHang && set.removals.flat().length > 1 ? finalizerWarning(member.ref, live!) : undefined;
      },
    });
    sources.note(member, dryRun ? previewed : outcome.object);
    return warning === undefined ? outcome : { ...outcome, warnings: [...outcome.warnings, warning] };
  } catch (error) {
    throw sources.explain(error, member);
  }
}
