import { getIn, hasReason, isEmpty, isObject, type KubeObject, printable } from "@deploywright/model";
import type { Answer, Request } from "@deploywright/store";
import { type Call, isWrite, nameCall } from "../calls/call.js";
import { describeError } from "../cluster/engine.js";

const REFUSALS = ["Invalid", "BadRequest", "RequestEntityTooLarge", "MethodNotAllowed", "UnknownKind", "Forbidden"];

/** A call that the server turned down, whole or in part. `isMendedBy` tells a later call that makes up for it. */
export type Refusal = { readonly message: string; readonly error?: unknown; isMendedBy?(later: Call): boolean };

const isSameObject = (a: Call, b: Call): boolean =>
  a.kind === b.kind && a.namespace === b.namespace && a.name === b.name;

/** What the server has refused or dropped of an operator's calls, whether or not the operator noticed. */
export class Refusals {
  private open: Refusal[] = [];

  get first(): Refusal | undefined {
    return this.open[0];
  }

  /** Sends a request, and notes what the server does not take. */
  async send(request: Request, call: Call, serve: (request: Request) => Promise<Answer>): Promise<Answer> {
    this.open = this.open.filter((refusal) => !refusal.isMendedBy?.(call));
    const pruned: string[] = [];
    const onWarning = (warning: string): void => {
      if (warning.startsWith("unknown field")) pruned.push(printable(warning));
      request.onWarning?.(warning);
    };
    try {
      const answer = await serve({ ...request, onWarning });
      if (!isWrite(call)) return answer;
      if (pruned.length > 0) this.open.push({ message: `The server pruned ${nameCall(call)}: ${pruned.join(", ")}` });
      if (request.verb === "update" && !request.subresource) this.noteDroppedStatus(call, request.body, answer.object);
      return answer;
    } catch (error) {
      this.noteError(call, error);
      throw error;
    }
  }

  noteError(call: Call, error: unknown): void {
    // A dry run asks for a verdict, and a read of an optional kind whether it is there.
    if (!hasReason(error, ...(isWrite(call) ? REFUSALS : ["Forbidden"]))) return;
    // A recreate follows a refused update with a delete. A controller's client reads before a patch, if it may.
    const isMendedBy = (later: Call): boolean =>
      isSameObject(call, later) &&
      (call.verb === "get" ? later.patch !== undefined : error.reason === "Invalid" && later.verb === "delete");
    this.open.push({ message: `The server refused ${nameCall(call)}: ${describeError(error)}`, error, isMendedBy });
  }

  /** Where status is a subresource, an update leaves it alone, and does not say so. */
  private noteDroppedStatus(call: Call, body: unknown, stored: KubeObject | undefined): void {
    const sent = getIn(body, ["status"]);
    if (!isObject(sent) || getIn(body, ["metadata", "resourceVersion"]) === undefined) return;
    const isStated = (value: unknown): boolean => Boolean(value) && !(typeof value === "object" && isEmpty(value!));
    const lost = Object.keys(sent).find(
      (field) => isStated(sent[field]) && getIn(stored, ["status", field]) === undefined,
    );
    if (lost === undefined) return;
    this.open.push({
      message: `The server dropped status.${printable(lost)} from ${nameCall(call)}. Write it with updateStatus.`,
      isMendedBy: (later) => isSameObject(call, later) && later.verb === "updateStatus",
    });
  }
}
