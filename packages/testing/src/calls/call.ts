import type { Change } from "@deploywright/core";
import { describeRef, getIn, printable } from "@deploywright/model";
import type { PatchType } from "@deploywright/operations";
import type { Request, WatchRequest } from "@deploywright/store";
import { describeValue } from "./differences.js";

/** What a call does. A patch is an `update`, or an `updateStatus`, and a dry run has the verb of its write. */
export type CallVerb = "get" | "list" | "watch" | "create" | "update" | "updateStatus" | "delete";

/**
 * What can befall one call.
 * - `lostReply`: the server carries it out, and the caller gets UnknownOutcome.
 * - `conflict`: a rival is first. A write that states a resourceVersion gets Conflict, and a create AlreadyExists.
 * - `staleRead`: a read that is not `fresh` is answered by a cache that has fallen behind.
 * - `serverError`: the server answers 500, and does nothing.
 */
export type CallFault = "lostReply" | "conflict" | "staleRead" | "serverError";

/** A {@link CallFault}, or the end of the process just before or after the server carries out a call. */
export type Fault = CallFault | "crashBefore" | "crashAfter";

/** One entry of a log of calls. It holds none of a Secret's values. */
export type Call = {
  verb: CallVerb;
  apiVersion: string;
  kind: string;
  namespace?: string;
  /** For a create with generateName, that prefix and `*`. */
  name?: string;
  /** Set for a patch. */
  patch?: PatchType;
  /** Set for a call to the scale subresource. */
  subresource?: "scale";
  /** Set for a dry run, which is not among the cluster's `writes()`. */
  dryRun?: true;
  /** For a call through `outside` in `checkOperator`: the method. Its verb is `update`, and its kind is empty. */
  outside?: string;
  /** Whether the cluster changed. */
  changed: boolean;
  /** What an update changed. */
  changes: Change[];
  /** The reason of the error that the caller got. */
  error?: string;
  /** The fault that was injected. */
  fault?: Fault;
};

const SHOWN_CHANGES = 3;
const FAULT_NAMES: Record<Fault, string> = {
  crashBefore: "a crash before",
  crashAfter: "a crash after",
  lostReply: "a lost reply to",
  conflict: "a conflict at",
  staleRead: "a stale read at",
  serverError: "a server error at",
};

export const isFault = (name: unknown): name is Fault => typeof name === "string" && Object.hasOwn(FAULT_NAMES, name);
export const ALL_FAULTS = Object.keys(FAULT_NAMES) as Fault[];
export const describeFault = (fault: Fault): string => FAULT_NAMES[fault];

const READS: readonly CallVerb[] = ["get", "list", "watch"];

export const isWrite = ({ verb, dryRun, outside }: Call): boolean =>
  !dryRun && outside === undefined && !READS.includes(verb);

/** The log entry for a request, which may be malformed: the store says so. */
export function callOf(request: Request | WatchRequest): Call {
  const body = "body" in request && request.verb !== "patch" ? request.body : undefined;
  const text = (field: string, ...within: string[]): string | undefined => {
    const value = getIn(request.target, [field]) ?? getIn(body, [...within, field]);
    return typeof value === "string" && value !== "" ? value : undefined;
  };
  const prefix = text("generateName", "metadata");
  const namespace = text("namespace", "metadata");
  const name = text("name", "metadata") ?? (prefix && `${prefix}*`);
  const subresource = "subresource" in request ? request.subresource : undefined;
  const verb = request.verb === "patch" ? "update" : request.verb;
  return {
    verb: verb === "update" && subresource === "status" ? "updateStatus" : verb,
    apiVersion: text("apiVersion") ?? "",
    kind: text("kind") ?? "",
    ...(namespace && { namespace }),
    ...(name && { name }),
    ...(request.verb === "patch" && { patch: request.type }),
    ...(subresource === "scale" && { subresource }),
    ...("dryRun" in request && request.dryRun && { dryRun: true }),
    changed: false,
    changes: [],
  };
}

/** `update Deployment prod/web` */
export function nameCall({ verb, kind, namespace, name, patch, subresource, dryRun, outside }: Call): string {
  if (outside !== undefined) return `outside ${printable(outside)}()`;
  const action = patch ? verb.replace("update", "patch") : verb;
  return `${dryRun ? "dry-run " : ""}${action} ${subresource ? `${subresource} of ` : ""}${name ? describeRef({ kind, namespace, name }) : printable(namespace ? `${kind} in ${namespace}` : kind)}`;
}

/** One line for people, with what the call did. */
export function describeCall(call: Call): string {
  const { changes, changed, error } = call;
  const notes = changes
    .slice(0, SHOWN_CHANGES)
    .map(({ path, before, after }) => `${path}: ${describeValue(before)} -> ${describeValue(after)}`);
  if (changes.length > SHOWN_CHANGES) notes.push(`${changes.length - SHOWN_CHANGES} more`);
  if (error) notes.push(`${changed ? "done, but " : ""}got ${printable(error)}`);
  else if (isWrite(call) && !changed) notes.push("no change");
  return notes.length > 0 ? `${nameCall(call)} (${notes.join("; ")})` : nameCall(call);
}
