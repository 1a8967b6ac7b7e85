// What one member needs another to have made before the server can judge it.
import { hasReason, type Ref } from "@deploywright/model";
import type { Report } from "../plan/report.js";
import { changesDefinition, definedKind } from "./definitions.js";
import type { Member } from "./members.js";
import { kindKey } from "./stages.js";

const MISSING = /"([^"]+)" not found[^"]*$|\bno \w+ with name (\S+)/;
const QUOTA = /exceeded quota: ([^\s,]+),/;

/** The writes that a dry run of a set has planned so far, and on which later members may depend. */
export class Prerequisites {
  private readonly namespaces = new Map<string, Member>();
  private readonly definitions = new Map<string, Member>();
  private readonly created: Member[] = [];
  private readonly quotas: Member[] = [];

  note(member: Member, report: Report): void {
    const defined = definedKind(member.desired);
    const kind = kindKey(member.ref);
    if (defined !== undefined && changesDefinition(report)) this.definitions.set(defined, member);
    if (kind === "/ResourceQuota" && report.action === "update") this.quotas.push(member);
    if (report.action !== "create") return;
    if (kind === "/Namespace") this.namespaces.set(member.ref.name, member);
    else this.created.push(member);
  }

  /** The Namespace and the CustomResourceDefinition that must be written before the server can judge an object. */
  of(ref: Ref): Member[] {
    return [this.namespaces.get(ref.namespace ?? ""), this.definitions.get(kindKey(ref))].filter(
      (found) => found !== undefined,
    );
  }

  /** The members whose write may end a refusal: a Pod's ServiceAccount, the Role that is bound, a quota that changes. */
  namedBy(error: unknown, { namespace }: Ref): Member[] {
    if (!hasReason(error, "Forbidden", "NotFound")) return [];
    const named = (members: Member[], name: string | undefined): Member[] =>
      members.filter(({ ref }) => ref.name === name && (ref.namespace ?? namespace) === namespace);
    const [, quoted, plain] = MISSING.exec(error.message) ?? [];
    return [...named(this.created, quoted ?? plain), ...named(this.quotas, QUOTA.exec(error.message)?.[1])];
  }
}
