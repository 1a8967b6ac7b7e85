import {
  Allocations,
  definedKind,
  holdsOtherObjects,
  kindKey,
  type Member,
  Prerequisites,
  SetSources,
  type Stage,
  withServerWarnings,
} from "@deploywright/core";
import { equal, hasReason, type KubeObject, type ObjectInput } from "@deploywright/model";
import { mapLimited } from "../port/pool.js";
import type { DryRunResult } from "../port/ports.js";
import type { MaybeReconciled } from "../reconcile/reconcile.js";
import type { Host } from "../reconcile/subject.js";
import type { AdmissionLag } from "./admission.js";
import type { Definitions } from "./definitions.js";
import { reconcileMember } from "./member.js";
import type { ObjectResult, SetRun } from "./set-run.js";
import type { StoredInventory } from "./stored-inventory.js";
import { viewOf } from "./view.js";

/** A dry run of a set's members: the whole of a `dryRun`, or what `stopOnError` does before its first write. */
export class Preview {
  /** The members that the server cannot judge yet, each with those that must be written first. */
  readonly deferred = new Map<Member, readonly Member[]>();
  private readonly sources: SetSources;
  private readonly prerequisites = new Prerequisites();
  private readonly allocations = new Allocations();
  private readonly definedKinds = new Map<string | undefined, Member>();
  private readonly written = new Set<Member>();
  private readonly approvals = new Map<Member, { body: ObjectInput; answer: DryRunResult }>();
  private inventoryChecked: Promise<void> | undefined;

  constructor(
    private readonly run: SetRun,
    private readonly inventory: StoredInventory | undefined,
    private readonly definitions: Definitions,
    private readonly admission: AdmissionLag,
  ) {
    this.sources = new SetSources(run.set);
  }

  async ofStages(
    stages: readonly Stage[],
    onResult?: (result: ObjectResult) => void,
  ): Promise<Map<Member, ObjectResult>> {
    const results = new Map<Member, ObjectResult>();
    for (const stage of stages) {
      const ended = await mapLimited(stage, this.run.concurrency, async (member) => {
        const result = await this.resultOf(member);
        onResult?.(result);
        return result;
      });
      stage.forEach((member, at) => results.set(member, ended[at]!));
    }
    return results;
  }

  noteWritten(member: Member): void {
    this.written.add(member);
  }

  /** Puts to the server those of `stages` that had to wait, and need wait no longer. */
  ofDeferred(stages: readonly Stage[]): Promise<Map<Member, ObjectResult>> {
    const isDue = (member: Member): boolean =>
      this.deferred.get(member)?.every((needed) => this.written.has(needed)) ?? false;
    return this.ofStages(stages.map((stage) => stage.filter(isDue)));
  }

  /** A client that does not ask the server again about the very body that it accepted for this member. */
  withApproval(client: Host, member: Member): Host {
    const approval = this.approvals.get(member);
    if (approval === undefined) return client;
    return viewOf(client, {
      dryRun: async (verb, body, options) =>
        equal(body, approval.body) ? approval.answer : client.dryRun!(verb, body, options),
    });
  }

  private async resultOf(member: Member): Promise<ObjectResult> {
    const { ref, index } = member;
    try {
      if (member.refusal) throw member.refusal;
      const outcome = this.run.check ? await this.checked(member) : await this.unchecked(member);
      if (this.run.check) this.allocations.claim(member);
      this.prerequisites.note(member, outcome);
      this.definedKinds.set(definedKind(member.desired), member);
      return { ref, index, ...outcome };
    } catch (error) {
      return this.run.failure(member, error);
    }
  }

  private unchecked(member: Member): Promise<MaybeReconciled<KubeObject>> {
    const { run, sources } = this;
    const mayBeUnserved = this.definedKinds.has(kindKey(member.ref));
    return reconcileMember(run, member, { client: run.client, sources, dryRun: true, mayBeUnserved });
  }

  private async checked(member: Member): Promise<MaybeReconciled<KubeObject>> {
    const unwritten = (members: Member[]): Member[] => members.filter((needed) => !this.written.has(needed));
    if (!holdsOtherObjects(member.ref)) await (this.inventoryChecked ??= this.checkInventory());
    this.deferred.delete(member);
    let needs = unwritten(this.prerequisites.of(member.ref));
    if (needs.length === 0) {
      try {
        return await this.definitions.whenServed(member, (client) => this.askServer(client, member));
      } catch (error) {
        // An earlier pass may have stored the CRD a moment ago.
        const definition = hasReason(error, "UnknownKind") ? this.definedKinds.get(kindKey(member.ref)) : undefined;
        needs = unwritten(definition ? [definition] : this.prerequisites.namedBy(error, member.ref));
        if (needs.length === 0) throw error;
      }
    }
    const outcome = await this.unchecked(member);
    if (outcome.action === "none" || outcome.action === "delete") return outcome;
    this.deferred.set(member, needs);
    return withServerWarnings(outcome, member.ref, undefined);
  }

  private askServer(client: Host, member: Member): Promise<MaybeReconciled<KubeObject>> {
    const recording = viewOf(client, {
      dryRun: async (verb, body, options) => {
        const answer = await client.dryRun!(verb, body, options);
        this.approvals.set(member, { body, answer });
        return answer;
      },
    });
    return reconcileMember(this.run, member, {
      client: this.admission.past(recording, member),
      sources: this.sources,
      dryRun: true,
      check: "server",
    });
  }

  private async checkInventory(): Promise<void> {
    const { inventory } = this;
    if (inventory && this.prerequisites.of(inventory.ref).length === 0) await inventory.check(this.run.set.locations);
  }
}
