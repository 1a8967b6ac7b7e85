import {
  ensureIn,
  formatPath,
  getIn,
  getOwn,
  isEmpty,
  type JsonObject,
  type Kind,
  type KubeObject,
  type ObjectMeta,
  type OwnerReference,
  parsePattern,
  pathOf,
  type Pattern,
  type Position,
  readAsKind,
  type Ref,
  type Schema,
  schemalessRoot,
  toWire,
  withDefaults,
  setOwn,
  type StringMap,
} from "@deploywright/model";
import { isPlannerKey } from "../record/record.js";
import { COUNTER_ANNOTATIONS, REPLICAS } from "./carry-over.js";
import { type Identity, mergeOwners } from "./identity.js";
import { fitsSchema, matchesAny, withoutIgnored } from "./ignore.js";
import { DEFAULT_FIELD_MANAGER, type PlanOptions } from "./options.js";
import { templatePathOf, type Trigger, triggerAnnotations, triggersOf } from "./triggers.js";

const MOST_UNKNOWN_LISTED = 20;
/** The fields of metadata that {@link split} does not leave in the content as they are. */
export const SET_ASIDE = ["name", "namespace", "finalizers", "ownerReferences", "annotations"];

/** An object in the parts that the planner treats differently. */
export type Parts = {
  /** What is merged path by path: everything but the rest of this type, the name and what the server assigns. */
  readonly content: JsonObject;
  readonly finalizers: readonly string[];
  readonly owners: readonly OwnerReference[];
  /** The annotations that the planner keeps, for any manager. */
  readonly records: StringMap;
};

/** What the caller wants, checked and in normal form. */
export type Intent = Omit<Parts, "records"> & {
  readonly kind: Kind;
  readonly ref: Ref;
  readonly options: PlanOptions;
  readonly manager: string;
  readonly shared: boolean;
  readonly templatePath: readonly string[] | undefined;
  readonly ignored: readonly Pattern[];
  readonly owner: OwnerReference | undefined;
  /** The content without the ignored paths. */
  readonly managed: JsonObject;
  /** The same, in the form that the record is made of. */
  readonly recorded: { readonly value: JsonObject; readonly schema: Schema };
  readonly warnings: readonly string[];
};

export function split(object: KubeObject): Parts {
  const metadata: JsonObject = {};
  const content: JsonObject = { metadata };
  const records: StringMap = {};
  for (const key in object)
    if (key !== "apiVersion" && key !== "kind" && key !== "metadata") setOwn(content, key, object[key]);
  for (const key in object.metadata)
    if (!SET_ASIDE.includes(key)) setOwn(metadata, key, (object.metadata as JsonObject)[key]);
  const kept: StringMap = {};
  const { annotations, finalizers = [], ownerReferences = [] } = object.metadata;
  for (const key in annotations) setOwn(isPlannerKey(key) ? records : kept, key, annotations[key] as string);
  if (!isEmpty(kept)) metadata.annotations = kept;
  return { content, finalizers, owners: ownerReferences, records };
}

/** The opposite of {@link split}, but for the records. */
export function join(
  { apiVersion, kind, namespace, name }: Ref,
  content: JsonObject,
  { finalizers, owners }: Pick<Parts, "finalizers" | "owners">,
): KubeObject {
  const metadata: ObjectMeta & JsonObject = namespace ? { name, namespace } : { name };
  const stated = content.metadata as JsonObject | undefined;
  for (const key in stated) setOwn<unknown>(metadata, key, stated[key]);
  if (finalizers.length > 0) metadata.finalizers = [...finalizers];
  if (owners.length > 0) metadata.ownerReferences = [...owners];
  const object: KubeObject = { apiVersion, kind, metadata };
  for (const key in content) if (key !== "metadata") setOwn(object, key, content[key]);
  return object;
}

function dropCounters(metadata: ObjectMeta): void {
  const { annotations } = metadata;
  if (!annotations) return;
  for (const key of COUNTER_ANNOTATIONS) delete annotations[key];
  if (isEmpty(annotations)) delete metadata.annotations;
}

/** The triggers of an object, for a host that must read their sources before it can plan. */
export function triggersFor(desired: unknown, { kind, ref }: Identity, options: PlanOptions): Trigger[] {
  const content = readAsKind(desired, kind, { asDeclared: true });
  const templatePath = templatePathOf(content, kind);
  return templatePath ? triggersOf(getIn(content, templatePath), ref.namespace, options) : [];
}

/**
 * A custom kind's record is written as if there were no schema, so that it is the same with and without a catalog.
 * Other kinds' records are made of the normal form.
 */
export const isRecordedAsWritten = (kind: Kind): boolean => kind.origin === "crd";

function asWritten(desired: JsonObject, content: JsonObject, { schema }: Kind): JsonObject {
  const written: JsonObject = { metadata: content.metadata };
  for (const [key, value] of Object.entries(desired)) {
    const isContent = key !== "apiVersion" && key !== "kind" && key !== "metadata" && !schema.fields.get(key)?.assigned;
    if (isContent && value !== undefined) setOwn(written, key, toWire(value));
  }
  return written;
}

const UNKNOWN_FIELD = "It is sent, but the server may drop it";
const MORE_UNKNOWN = "more fields are not known";

/** Whether one of a plan's warnings is about declared fields that the schema lacks. */
export const isUnknownFieldWarning = (warning: string): boolean =>
  warning.endsWith(UNKNOWN_FIELD) || warning.endsWith(MORE_UNKNOWN);

export function intentOf(desired: unknown, identity: Identity, options: PlanOptions, live?: JsonObject): Intent {
  const { kind, ref, owner } = identity;
  const unknown: Position[] = [];
  const parts = split(readAsKind(desired, kind, { asDeclared: true, onUnknown: (position) => unknown.push(position) }));
  const { content } = parts;
  dropCounters(content.metadata as ObjectMeta);
  const written = isRecordedAsWritten(kind) ? asWritten(desired as JsonObject, content, kind) : undefined;
  const warnings = unknown.slice(0, MOST_UNKNOWN_LISTED).map((position) => {
    return `${formatPath(pathOf(position, desired, kind.schema))} is not a known field of ${kind.kind}. ${UNKNOWN_FIELD}`;
  });
  if (unknown.length > warnings.length) warnings.push(`${unknown.length - warnings.length} ${MORE_UNKNOWN}`);

  const templatePath = templatePathOf(content, kind);
  const triggers = triggersOf(templatePath && getIn(content, templatePath), ref.namespace, options);
  if (triggers.length > 0 && !templatePath)
    warnings.push(`rolloutTriggers has no effect: this ${kind.kind} has no pod template`);
  if (triggers.length > 0 && templatePath) {
    const annotations = triggerAnnotations(triggers, identity, options);
    for (const object of written ? [content, written] : [content])
      Object.assign(ensureIn(object, [...templatePath, "metadata", "annotations"]), annotations);
  }

  const ignored = (options.ignore ?? []).map((text) => {
    const [first, ...rest] = parsePattern(text);
    const pattern = [(typeof first === "string" && getOwn(kind.storedAs, first)) || first, ...rest] as Pattern;
    const isIn = (object: unknown): boolean => matchesAny(object, pattern, kind.schema);
    if (!fitsSchema(pattern, kind.schema))
      warnings.push(`The ignored path ${text} is not a known field of ${kind.kind}`);
    else if (!isIn(live) && !isIn(desired) && !isIn(withDefaults(content, kind.schema)))
      warnings.push(`The ignored path ${text} matches nothing that is declared or live`);
    return pattern;
  });
  if (options.enforceReplicas === false) ignored.push(REPLICAS);
  const unignored = (object: JsonObject): JsonObject =>
    ignored.reduce((value, pattern) => withoutIgnored(value, pattern, kind.schema) as JsonObject, object);
  const managed = unignored(content);

  return {
    content,
    finalizers: parts.finalizers,
    owners: owner ? mergeOwners([owner], parts.owners, ref) : parts.owners,
    owner,
    kind,
    ref,
    options,
    manager: options.fieldManager ?? DEFAULT_FIELD_MANAGER,
    shared: options.mode !== "exclusive",
    templatePath,
    ignored,
    managed,
    recorded: written
      ? { value: unignored(written), schema: schemalessRoot() }
      : { value: managed, schema: kind.schema },
    warnings,
  };
}
