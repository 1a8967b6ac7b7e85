import {
  DeploywrightError,
  describeRef,
  hasReason,
  type KubeObject,
  type ObjectInput,
  type Ref,
  refOf,
} from "@deploywright/model";
import type { Plan } from "../plan/report.js";
import { objectKey } from "./set-id.js";
import type { Member, ObjectSet } from "./members.js";
import { judgeForPruning } from "./prune.js";

/** The sources of rollout triggers as they are once the whole set is applied, so that one pass makes one rollout. */
export class SetSources {
  private readonly applied = new Map<string, KubeObject | undefined>();
  private readonly withheld = new Map<Member, Ref>();

  constructor(private readonly set: ObjectSet) {}

  /** Notes what a member has become. Only Secrets and ConfigMaps matter. */
  note({ ref }: Member, content: KubeObject | undefined): void {
    if (ref.kind !== "Secret" && ref.kind !== "ConfigMap") return;
    this.applied.set(objectKey(ref), content === undefined ? undefined : { ...content, kind: ref.kind });
  }

  declares(source: Ref): boolean {
    return this.set.members.has(objectKey(source));
  }

  /** A source that the set declares. If it failed, so does its user: the old content would mean a second rollout. */
  declared(source: Ref, user: Member): KubeObject | undefined {
    const key = objectKey(source);
    if (this.set.members.get(key)?.options.enabled === false) return undefined;
    if (this.applied.has(key)) return this.applied.get(key);
    const isLater = (this.set.members.get(key)?.wave ?? user.wave) > user.wave;
    const problem = isLater ? "is in a later wave. Give it the same wave, or an earlier one" : "failed. Fix that first";
    const message = `${describeRef(user.ref)}: not applied, because its rollout trigger needs ${describeRef(source)}, which ${problem}.`;
    throw new DeploywrightError("MissingSource", message, { field: "rolloutTriggers" });
  }

  /** A source that the set does not declare. One that is about to be pruned counts as missing. */
  outside(source: Ref, user: Member, live: KubeObject | undefined): KubeObject | undefined {
    if (live === undefined || judgeForPruning(this.set, source, live)?.outcome !== "delete") return live;
    this.withheld.set(user, source);
    return undefined;
  }

  /** A member's options, without a given source that the set is about to replace. */
  optionsOf({ options }: Member): Member["options"] {
    const isReplaced = (source: ObjectInput | null | undefined): boolean => {
      return source != null && this.declares({ ...refOf(source), apiVersion: "v1" });
    };
    return options.sources ? { ...options, sources: options.sources.filter((source) => !isReplaced(source)) } : options;
  }

  /** A member's error, with the reason if a source that still exists counted as missing. */
  explain<E>(error: E, user: Member): E | DeploywrightError {
    const source = this.withheld.get(user);
    if (source === undefined || !hasReason(error, "MissingSource")) return error;
    const message = `${error.message} ${describeRef(source)} has left the set and would be pruned, so it counts as missing.`;
    return new DeploywrightError(error.reason, message, { field: error.field });
  }
}

/** An object as it will be after a plan, but for the uid of a new one. */
export function objectAfter(planned: Plan<ObjectInput>, live: KubeObject | undefined): KubeObject | undefined {
  if (planned.action === "none") return live;
  if (planned.action === "delete") return undefined;
  const body = planned.body as KubeObject;
  return planned.action === "update" ? { ...body, metadata: { ...body.metadata, uid: live?.metadata.uid } } : body;
}
