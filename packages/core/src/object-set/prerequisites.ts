// What one member needs another to have made before the server can judge it.
import { hasReason, type Ref } from "@deploywright/model";
import type { Report } from "../plan/report.js";
import { changesDefinition, definedKind } from "./definitions.js";
import type { Member } from "./members.js";
import { kindKey } from "./stages.js";

const MISSING = /not found|\bno \w+ with name\b/;

/** The writes that a dry run of a set has planned so far, and on which later members may depend. */
export class Prerequisites {
  private readonly namespaces = new Map<string, Member>();
  private readonly definitions = new Map<string, Member>();
  private readonly created: Member[] = [];

  note(member: Member, report: Report): void {
    const kind = definedKind(member.desired);
    if (kind !== undefined && changesDefinition(report)) this.definitions.set(kind, member);
    if (report.action !== "create") return;
    if (kindKey(member.ref) === "/Namespace") this.namespaces.set(member.ref.name, member);
    else this.created.push(member);
  }

  /** The Namespace and the CustomResourceDefinition that must be written before the server can judge an object. */
  of(ref: Ref): Member[] {
    return [this.namespaces.get(ref.namespace ?? ""), this.definitions.get(kindKey(ref))].filter(
      (found) => found !== undefined,
    );
  }

  /** The members whose absence a refusal names, as that of a Pod's ServiceAccount, or of the Role that is bound. */
  namedBy(error: unknown, { namespace }: Ref): Member[] {
    if (!hasReason(error, "Forbidden", "NotFound") || !MISSING.test(error.message)) return [];
    const [, quoted, plain] = /"([^"]+)" not found[^"]*$|with name (\S+)/.exec(error.message) ?? [];
    return this.created.filter(
      ({ ref }) => ref.name === (quoted ?? plain) && (ref.namespace ?? namespace) === namespace,
    );
  }
}
