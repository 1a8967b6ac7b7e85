import {
  DeploywrightError,
  describeRef,
  formatPath,
  getIn,
  type JsonObject,
  type KubeObject,
  readAsKind,
  type StringMap,
  toWire,
  type Writer,
  writersOf,
} from "@deploywright/model";
import { isLaterRecord, RECORD_PREFIX } from "../record/record.js";
import { Claims } from "./claims.js";
import { type Intent, join, type Parts, split } from "./intent.js";
import { declaredTree } from "./recording.js";
import { Applied } from "./take-over.js";

/** The live object, and what it tells of who wrote it. */
export type Observed = {
  /** As the host gave it. */
  readonly input: JsonObject;
  readonly parts: Parts;
  /** Normalised, and without the planner's annotations. */
  readonly object: KubeObject;
  /** A copy of its status, where only the server sets that. */
  readonly status: unknown;
  readonly writers: readonly Writer[];
  /** The planner's annotations, with those that the caller remembers for it. */
  readonly records: StringMap;
  /** Absent in exclusive mode, where every path is ours. */
  readonly claims: Claims | undefined;
};

export function observe(input: JsonObject, intent: Intent, remembered?: StringMap): Observed {
  const { kind, ref, manager, shared } = intent;
  const parts = split(readAsKind(input, kind, {}));
  const { content } = parts;
  const records = remembered ? { ...parts.records, ...remembered } : parts.records;
  if (shared && isLaterRecord(records[RECORD_PREFIX + manager])) {
    const field = formatPath(["metadata", "annotations", RECORD_PREFIX + manager]);
    const message = `${describeRef(ref)}: ${field} was written by a later release of deploywright. Upgrade, or remove the annotation.`;
    throw new DeploywrightError("Unsupported", message, { field });
  }
  const writers = writersOf(getIn(input, ["metadata", "managedFields"]), manager);
  const status = input.status != null && kind.schema.fields.get("status")?.assigned ? toWire(input.status) : undefined;
  const claims = shared
    ? new Claims({
        manager,
        records,
        writers,
        applied: new Applied(intent.options.takeOver ?? [], writers, content, kind),
        schema: kind.schema,
        confidential: kind.confidential === true,
        defaultsKnown: !kind.defaultsUnknown,
        declared: intent.recorded.value,
        tree: declaredTree(intent),
        live: content,
      })
    : undefined;
  return { input, parts, object: join(ref, content, parts), status, writers, records, claims };
}

/** Makes a proposed object one that can be sent in place of the live one. Its resourceVersion guards the write. */
export function toBody(
  object: KubeObject,
  { input, status }: Observed,
  annotations: StringMap | undefined,
): KubeObject {
  const metadata: KubeObject["metadata"] & JsonObject = Object.assign({}, object.metadata);
  if (annotations) metadata.annotations = Object.assign({}, metadata.annotations, annotations);
  // managedFields stays out: the server keeps its own.
  for (const field of ["uid", "resourceVersion", "generation", "creationTimestamp"]) {
    const value = (input.metadata as JsonObject)[field];
    if (value != null) metadata[field] = toWire(value);
  }
  const body: KubeObject = { ...object, metadata };
  if (status !== undefined) body.status = status;
  return body;
}
