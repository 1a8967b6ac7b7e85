import { type Condition, formatTime } from "@deploywright/model";

/** A condition as a controller states it. The time of its last transition is kept for it. */
export type ConditionInput = {
  readonly type: string;
  /** Any string is taken, since that is how client-node and stored conditions are typed. */
  readonly status: boolean | "True" | "False" | "Unknown" | (string & {});
  /** One CamelCase word, for programs. */
  readonly reason: string;
  /** A sentence for people. */
  readonly message?: string | undefined;
  readonly observedGeneration?: number | undefined;
};

/** The most that metav1.Condition allows. */
const MESSAGE_LIMIT = 32_768;

/**
 * The conditions with this one set, in its place if its type is there already. `lastTransitionTime` moves only when
 * `status` does, so stating the same thing again gives an equal list.
 */
export function withCondition(
  conditions: readonly Condition[] | undefined,
  input: ConditionInput,
  now: Date | number,
): Condition[] {
  const { type, reason, message = "", observedGeneration } = input;
  const status = input.status === true ? "True" : input.status === false ? "False" : input.status;
  const others = conditions ?? [];
  const old = others.find((condition) => condition.type === type);
  const next: Condition = {
    type,
    status,
    reason,
    message: message.slice(0, MESSAGE_LIMIT),
    ...(observedGeneration !== undefined && { observedGeneration }),
    lastTransitionTime: (old?.status === status && old.lastTransitionTime) || formatTime(now),
  };
  return old === undefined ? [...others, next] : others.map((condition) => (condition === old ? next : condition));
}
