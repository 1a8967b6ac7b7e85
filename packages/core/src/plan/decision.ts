// What passes between the planner and a caller that can also hear from the server.
import { type DeploywrightError, formatPath, type KubeObject, type Path, type StringMap } from "@deploywright/model";
import type { Plan } from "./report.js";

/** What the caller has learnt from the server. */
export type Hints = {
  /** `"accept"`: the server will judge the body, so we refuse nothing. `"recreate"`: it has found a change immutable. */
  readonly verdict?: "accept" | "recreate" | undefined;
  /** Annotations of the planner's that could not be stored, to be read as if they had been. */
  readonly remembered?: StringMap | undefined;
  /** The paths of stubs that cannot stand. */
  readonly dropWhole?: readonly string[] | undefined;
};

export type Decision = {
  readonly plan: Plan<KubeObject>;
  /** A digest of the declared fields that the server once dropped, if the plan does not send them all again. */
  readonly dropped?: string | undefined;
  /** Blocks that we no longer declare, in which the update leaves what others wrote. */
  readonly stubs?: readonly Path[];
};

/** The hints for another try, if an update was refused for a stub that cannot stand without our part. */
export function stubsBlamedFor(error: DeploywrightError, stubs: readonly Path[], hints: Hints): Hints | undefined {
  // The server names an item by its position and we by its key, so only the names of fields are compared.
  const namesOf = (field: string): string => `${field.replace(/\[[^\]]*\]/g, "")}.`;
  const fields = [error.field, ...(error.causes ?? []).map(({ field }) => field)].filter(
    (field) => field !== undefined,
  );
  const innermostFirst = [...stubs].sort((a, b) => b.length - a.length).map(formatPath);
  const blamed = fields.flatMap(
    (field) => innermostFirst.find((stub) => namesOf(field).startsWith(namesOf(stub))) ?? [],
  );
  const known = hints.dropWhole ?? [];
  return blamed.every((stub) => known.includes(stub)) ? undefined : { ...hints, dropWhole: [...known, ...blamed] };
}
