// What kubectl and Helm applied, and how it becomes ours.
import {
  attempt,
  difference,
  equalBySchema,
  type FieldSet,
  fromFieldsV1,
  getIn,
  INHERITED,
  isObject,
  isRight,
  isWithin,
  type JsonObject,
  type Kind,
  type ManagedFieldsEntry,
  nodeAt,
  type Path,
  readAsKind,
  type Schema,
  setOfPaths,
  toFieldsV1,
  toWire,
  union,
  withDefaults,
  withoutSubtrees,
  type Writer,
} from "@deploywright/model";
import { partAt } from "../record/part.js";
import { onlyAddsFields } from "./diff.js";
import { KEEP_MARKERS } from "./keep-markers.js";
import type { Tool } from "./options.js";
import { LAST_APPLIED } from "./redact.js";

const LAST_APPLIED_PATH = ["metadata", "annotations", LAST_APPLIED];
const CLIENT_SIDE_APPLY = "kubectl-client-side-apply";
const KUBECTL_MANAGERS = [CLIENT_SIDE_APPLY, "kubectl-create", "kubectl-last-applied"];

/** The tool that wrote a whole manifest under this entry. `kubectl edit`, `patch`, `set` and `scale` are hand edits. */
export function toolOf({ manager, applies, subresource }: Omit<Writer, "isUs" | "fields">): Tool | undefined {
  if (subresource) return undefined;
  if (manager === "helm") return "helm";
  return KUBECTL_MANAGERS.includes(manager) || (manager === "kubectl" && applies) ? "kubectl" : undefined;
}

/** Whether the tools may have left anything on the live object. */
export function mayTakeOver(tools: readonly Tool[], writers: readonly Writer[], live: JsonObject): boolean {
  if (writers.length === 0) return tools.includes("kubectl") && getIn(live, LAST_APPLIED_PATH) !== undefined;
  return writers.some((writer) => tools.includes(toolOf(writer) as Tool));
}

export const takeOverAdvice = (tool: Tool): string => `pass takeOver: ["${tool}"]`;

/** A Secret's keys may have been generated at install, and a keep marker protects the object. */
function sparedPaths(kind: Kind): string[][] {
  const markers = KEEP_MARKERS.map((marker) => ["metadata", marker.in, marker.key]);
  return kind.confidential ? [...markers, ["data"]] : markers;
}

/** What other tools applied to one live object, and which of it the option `takeOver` makes ours. */
export class Applied {
  private manifest: { readonly value: JsonObject | undefined } | undefined;
  private readonly spared: readonly string[][];

  constructor(
    private readonly tools: readonly Tool[],
    private readonly writers: readonly Writer[],
    private readonly live: JsonObject,
    private readonly kind: Kind,
  ) {
    this.spared = tools.length > 0 ? sparedPaths(kind) : [];
  }

  /** Whether we speak for this writer at the path. */
  replaces(writer: Writer, path: Path): boolean {
    return this.tools.includes(toolOf(writer) as Tool) && !this.isSpared(path);
  }

  /** Whether managedFields credits the writer with a path only because the server filled it in during its write. */
  wasDefaultedFor(writer: Writer, path: Path): boolean {
    return writer.manager === CLIENT_SIDE_APPLY && this.lastApplied !== undefined && this.appliedAt(path) === undefined;
  }

  /** Whether a block holds something that is taken over, or a single value is. */
  isTaken(path: Path, live: unknown, schema: Schema, isBlock: boolean): boolean {
    if (this.tools.length === 0 || this.isSpared(path)) return false;
    if (this.writers.length === 0)
      return this.tools.includes("kubectl") && this.isAsLastApplied(path, live, schema, isBlock);
    const owners = this.writers.filter((writer) => nodeAt(writer, path, this.kind.schema));
    return owners.some(
      (writer) =>
        this.replaces(writer, path) &&
        !this.wasDefaultedFor(writer, path) &&
        // An entry that is left with only a block's own node looks like the owner of an atomic one.
        (nodeAt(writer, path, this.kind.schema) !== INHERITED ||
          owners.every((other) => other.isUs || this.replaces(other, path))),
    );
  }

  /** Whether the annotation that a takeover goes by has the path, with whatever value. */
  lists(path: Path): boolean {
    return this.writers.length === 0 && this.tools.includes("kubectl") && this.appliedAt(path) !== undefined;
  }

  /** Without managedFields, kubectl's annotation is the only witness. */
  private isAsLastApplied(path: Path, live: unknown, schema: Schema, isBlock: boolean): boolean {
    const applied = this.appliedAt(path);
    if (applied === undefined || isBlock) return applied !== undefined;
    if (isWithin(path, LAST_APPLIED_PATH)) return true;
    return schema.type === "any"
      ? onlyAddsFields(applied, live)
      : equalBySchema(withDefaults(applied, schema), live, schema);
  }

  private appliedAt(path: Path): unknown {
    if (this.lastApplied === undefined) return undefined;
    if (isWithin(path, LAST_APPLIED_PATH.slice(0, path.length))) return true;
    return partAt(this.lastApplied, this.kind.schema, path).value;
  }

  private get lastApplied(): JsonObject | undefined {
    return (this.manifest ??= { value: readManifest(getIn(this.live, LAST_APPLIED_PATH), this.kind) }).value;
  }

  private isSpared(path: Path): boolean {
    return this.spared.some((spared) => isWithin(path, spared));
  }
}

function readManifest(text: unknown, kind: Kind): JsonObject | undefined {
  if (typeof text !== "string") return undefined;
  try {
    const read = attempt(() => readAsKind(JSON.parse(text), kind, { asDeclared: true }));
    return isRight(read) ? read.right : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** managedFields with the tools' fields moved into our entry, and the tools that had any. */
export function transferFields(
  managedFields: unknown,
  tools: readonly Tool[],
  manager: string,
  kind: Kind,
): { readonly entries: ManagedFieldsEntry[]; readonly from: ReadonlySet<Tool> } | undefined {
  if (tools.length === 0 || !Array.isArray(managedFields) || !managedFields.every(isObject)) return undefined;
  const from = new Set<Tool>();
  const spared = setOfPaths(sparedPaths(kind));
  let ours: FieldSet | undefined;
  const others = (toWire(managedFields) as ManagedFieldsEntry[]).flatMap((entry): ManagedFieldsEntry[] => {
    // An entry's paths are those of its own apiVersion.
    if (entry.apiVersion !== kind.apiVersion) return [entry];
    const { manager: name = "", operation, subresource, fieldsV1 } = entry;
    const fields = fromFieldsV1(fieldsV1);
    if (name === manager && operation === "Update" && !subresource) {
      ours = union(ours, fields);
      return [];
    }
    const tool = toolOf({ manager: name, applies: operation === "Apply", subresource });
    if (tool === undefined || !tools.includes(tool)) return [entry];
    const taken = withoutSubtrees(fields, spared);
    const kept = difference(fields, taken);
    if (taken) from.add(tool);
    ours = union(ours, taken);
    return kept ? [{ ...entry, fieldsV1: toFieldsV1(kept) }] : [];
  });
  if (!ours || from.size === 0) return undefined;
  const entry = {
    manager,
    operation: "Update",
    apiVersion: kind.apiVersion,
    fieldsType: "FieldsV1",
    fieldsV1: toFieldsV1(ours),
  };
  return { entries: [...others, entry], from };
}
