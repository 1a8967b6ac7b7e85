// A dry run allocates nothing, so the server cannot see that two members ask for the same port or address.
import { DeploywrightError, describeRef, type KubeObject, recreateRulesOf } from "@deploywright/model";
import type { Member } from "./members.js";

/** What the members that a dry run has accepted so far ask to have for themselves. */
export class Allocations {
  private readonly holders = new Map<string, Member>();

  /** Notes what a valid member asks for. Throws if another has asked for it already. */
  claim(member: Member): void {
    const { ref, desired, options } = member;
    if (options.enabled === false) return;
    const wanted = recreateRulesOf(ref).allocations?.(desired as KubeObject) ?? [];
    for (const { field, what } of wanted) {
      const holder = this.holders.get(what) ?? member;
      if (holder === member) continue;
      const message = `${describeRef(ref)}: ${describeRef(holder.ref)} asks for ${what} too. Only one can have it.`;
      throw new DeploywrightError("Invalid", message, { field });
    }
    for (const { what } of wanted) this.holders.set(what, member);
  }
}
