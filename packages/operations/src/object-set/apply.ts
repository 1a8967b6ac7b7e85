import { holdsOtherObjects, type Member, SetSources, skipped, type Stage, stagesOf } from "@deploywright/core";
import type { KubeObject } from "@deploywright/model";
import { mapLimited } from "../port/pool.js";
import { awaitGone } from "../readiness/gone.js";
import { awaitReady } from "../readiness/wait-for-ready.js";
import type { MaybeReconciled } from "../reconcile/reconcile.js";
import { AdmissionLag } from "./admission.js";
import { Definitions } from "./definitions.js";
import { reconcileMember } from "./member.js";
import type { ObjectResult, SetRun } from "./set-run.js";
import { Preview } from "./preview.js";
import type { StoredInventory } from "./stored-inventory.js";

/** Applies, or in a dry run previews, every member of a set. Gives a result for each, in the order of applying. */
export async function applyMembers(
  run: SetRun,
  inventory: StoredInventory | undefined,
): Promise<{ results: ObjectResult[]; warnings: string[] }> {
  if (!run.dryRun) return { results: await new Apply(run, inventory).all(), warnings: [] };
  const preview = new Preview(run, inventory, new Definitions(run), new AdmissionLag(run));
  const results = [...(await preview.ofStages(stagesOf(run.set), (result) => run.done(result))).values()];
  const { size } = preview.deferred;
  const warning = `The server could not check ${size} of the objects, as they need what the set has yet to write, such as a Namespace or a CRD`;
  return { results, warnings: size > 0 ? [warning] : [] };
}

class Apply {
  private readonly results = new Map<Member, ObjectResult>();
  private readonly sources: SetSources;
  private readonly definitions: Definitions;
  private readonly admission: AdmissionLag;
  private readonly preview: Preview | undefined;
  /** What the preview found to need nothing. It stands until the first write, or wait. */
  private readonly unchanged = new Map<Member, ObjectResult>();
  private recorded: Promise<void> | undefined;
  private hasFailed = false;

  constructor(
    private readonly run: SetRun,
    private readonly inventory: StoredInventory | undefined,
  ) {
    this.sources = new SetSources(run.set);
    this.definitions = new Definitions(run);
    this.admission = new AdmissionLag(run);
    this.preview = run.stopOnError ? new Preview(run, inventory, this.definitions, this.admission) : undefined;
  }

  async all(): Promise<ObjectResult[]> {
    const { set } = this.run;
    for (const [member, result] of (await this.preview?.ofStages(stagesOf(set))) ?? []) {
      if (result.error) this.end(member, result);
      else if (result.action === "none") this.unchanged.set(member, result);
    }
    for (const wave of set.waves) if (this.mayGoOn()) await this.applyWave(wave);
    for (const stage of set.removals) if (this.mayGoOn()) await this.remove(stage);
    return stagesOf(set)
      .flat()
      .map(
        (member) =>
          this.results.get(member) ??
          this.run.done(this.unchanged.get(member) ?? this.run.failure(member, skipped(member.ref))),
      );
  }

  /** Whether the next wave, or the next stage of deletes, may start. */
  private mayGoOn(): boolean {
    return !this.hasFailed || !(this.run.stopOnError || this.run.waits);
  }

  private end(member: Member, result: ObjectResult): void {
    this.results.set(member, this.run.done(result));
    if (result.error) this.hasFailed = true;
  }

  private async applyWave(wave: readonly Stage[]): Promise<void> {
    const { client, stopOnError, waits, timing, onReadiness } = this.run;
    for (const [at, stage] of wave.entries()) {
      for (const [member, result] of (await this.preview?.ofDeferred(wave.slice(at))) ?? []) {
        if (result.error) this.end(member, result);
      }
      if (stopOnError && this.hasFailed) return;
      await this.applyStage(stage);
    }
    if (!waits || this.hasFailed) return;

    this.unchanged.clear();
    const members = wave.flat();
    const applied = members.map((member) => this.results.get(member) as ObjectResult & { error?: undefined });
    const targets = applied.map(({ ref, object }) => ({ ref, known: object }));
    const outcomes = await awaitReady(client, targets, timing, onReadiness);
    outcomes.forEach(({ object, error }, at) => {
      if (error !== undefined) this.end(members[at]!, this.run.failure(members[at]!, error));
      else if (object !== undefined) this.results.set(members[at]!, { ...applied[at]!, object });
    });
  }

  private async remove(stage: Stage): Promise<void> {
    const { client, waits, timing, onReadiness } = this.run;
    await this.applyStage(stage);
    if (!waits || this.hasFailed) return;
    const members = new Map(stage.map((member) => [member.ref, member]));
    for (const { subject, error } of await awaitGone(client, [...members.keys()], timing, onReadiness)) {
      const member = members.get(subject.ref)!;
      this.end(member, this.run.failure(member, error));
    }
  }

  private async applyStage(stage: Stage): Promise<void> {
    await mapLimited(stage, this.run.concurrency, async (member) => {
      this.end(member, await this.apply(member).catch((error: unknown) => this.run.failure(member, error)));
    });
  }

  private async apply(member: Member): Promise<ObjectResult> {
    const { run } = this;
    const { ref, index } = member;
    run.signal?.throwIfAborted();
    if (member.refusal) throw member.refusal;
    // Nothing that could be pruned is written before the inventory knows of it. Its namespace may have to come first.
    if (!holdsOtherObjects(ref)) await (this.recorded ??= this.inventory?.add(run.set.locations));

    const outcome = this.reuse(member) ?? (await this.reconcile(member));
    if (outcome.action !== "none") this.unchanged.clear();
    this.definitions.note(member, outcome);
    this.admission.note(member, outcome);
    this.preview?.noteWritten(member);
    return { ref, index, ...outcome };
  }

  private reuse(member: Member): MaybeReconciled<KubeObject> | undefined {
    const known = this.unchanged.get(member);
    // A field that the server once dropped is offered again, which a dry run does not do.
    if (known === undefined || known.error || known.overridden.length > 0) return undefined;
    // One that is kept for another set has yet to lose our label.
    if (member.options.enabled === false && known.warnings.length > 0) return undefined;
    this.sources.note(member, known.object);
    return known;
  }

  private reconcile(member: Member): Promise<MaybeReconciled<KubeObject>> {
    const { run, sources, preview } = this;
    return this.definitions.whenServed(member, (served) => {
      const client = this.admission.past(preview?.withApproval(served, member) ?? served, member);
      return reconcileMember(run, member, {
        client,
        sources,
        check: run.check,
        hasNewSchema: this.definitions.hasChanged(member),
      });
    });
  }
}
