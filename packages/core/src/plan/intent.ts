import type { Kind } from "../kind/kind.js";
import { readAsKind } from "../kind/normalize.js";
import { ensureIn, getIn, isEmpty, type JsonObject, setOwn } from "../object/json.js";
import type { KubeObject, ObjectMeta, OwnerReference, Ref, StringMap } from "../object/object.js";
import { formatPath, parsePattern, type Pattern } from "../path/path.js";
import { isRecordKey } from "../record/record.js";
import { pathOf } from "../schema/items.js";
import type { Position } from "../schema/read.js";
import { COUNTER_ANNOTATIONS, REPLICAS } from "./carry-over.js";
import { type Identity, mergeOwners } from "./identity.js";
import { fitsSchema, withoutIgnored } from "./ignore.js";
import { DEFAULT_FIELD_MANAGER, type PlanOptions } from "./options.js";
import { templatePathOf, type Trigger, triggerAnnotations, triggersOf } from "./triggers.js";

const MOST_UNKNOWN_LISTED = 20;

/** An object in the parts that the planner treats differently. */
export type Parts = {
  /** What is merged path by path: everything but the rest of this type, the name and what the server assigns. */
  readonly content: JsonObject;
  readonly finalizers: readonly string[];
  readonly owners: readonly OwnerReference[];
  readonly records: StringMap;
};

/** What the caller wants, checked and in normal form. */
export type Intent = Parts & {
  readonly kind: Kind;
  readonly ref: Ref;
  readonly options: PlanOptions;
  readonly manager: string;
  readonly shared: boolean;
  readonly templatePath: readonly string[] | undefined;
  readonly ignored: readonly Pattern[];
  /** The content without the ignored paths: what the record describes. */
  readonly managed: JsonObject;
  readonly warnings: readonly string[];
};

export function split(object: KubeObject): Parts {
  const { apiVersion, kind, metadata: whole, ...rest } = object;
  const { name, namespace, finalizers = [], ownerReferences = [], ...metadata } = whole;
  const records: StringMap = {};
  takeAnnotations(metadata, isRecordKey, records);
  return { content: { metadata, ...rest }, finalizers, owners: ownerReferences, records };
}

/** The opposite of {@link split}. */
export function join({ apiVersion, kind, ...name }: Ref, { content, finalizers, owners, records }: Parts): KubeObject {
  const metadata: ObjectMeta = { ...name, ...(content.metadata as object) };
  if (finalizers.length > 0) metadata.finalizers = [...finalizers];
  if (owners.length > 0) metadata.ownerReferences = [...owners];
  if (!isEmpty(records)) metadata.annotations = { ...metadata.annotations, ...records };
  return { apiVersion, kind, ...content, metadata };
}

function takeAnnotations(
  metadata: Partial<ObjectMeta>,
  matches: (key: string) => boolean,
  taken: StringMap = {},
): void {
  const kept: StringMap = {};
  for (const key in metadata.annotations) setOwn(matches(key) ? taken : kept, key, metadata.annotations[key] as string);
  if (isEmpty(kept)) delete metadata.annotations;
  else metadata.annotations = kept;
}

/** The triggers of an object, for a host that must read their sources before it can plan. */
export function triggersFor(desired: unknown, { kind, ref }: Identity, options: PlanOptions): Trigger[] {
  const content = readAsKind(desired, kind, { asDeclared: true });
  const templatePath = templatePathOf(content, kind);
  return templatePath ? triggersOf(getIn(content, templatePath), ref.namespace, options) : [];
}

export function intentOf(desired: unknown, { kind, ref, owner }: Identity, options: PlanOptions): Intent {
  const unknown: Position[] = [];
  const parts = split(readAsKind(desired, kind, { asDeclared: true, onUnknown: (position) => unknown.push(position) }));
  const { content } = parts;
  takeAnnotations(content.metadata as ObjectMeta, (key) => COUNTER_ANNOTATIONS.includes(key));
  const warnings = unknown.slice(0, MOST_UNKNOWN_LISTED).map((position) => {
    return `${formatPath(pathOf(position, desired, kind.schema))} is not a known field of ${kind.kind}. It is sent, but the server may drop it`;
  });
  if (unknown.length > warnings.length) warnings.push(`${unknown.length - warnings.length} more fields are not known`);

  const templatePath = templatePathOf(content, kind);
  const triggers = triggersOf(templatePath && getIn(content, templatePath), ref.namespace, options);
  if (triggers.length > 0 && !templatePath)
    warnings.push(`rolloutTriggers has no effect: this ${kind.kind} has no pod template`);
  if (triggers.length > 0 && templatePath) {
    Object.assign(
      ensureIn(content, [...templatePath, "metadata", "annotations"]),
      triggerAnnotations(triggers, ref, options),
    );
  }

  const ignored = (options.ignore ?? []).map((text) => {
    const pattern = parsePattern(text);
    if (!fitsSchema(pattern, kind.schema))
      warnings.push(`The ignored path ${text} is not a known field of ${kind.kind}`);
    return pattern;
  });
  if (options.enforceReplicas === false) ignored.push(REPLICAS);

  return {
    ...parts,
    owners: owner ? mergeOwners([owner], parts.owners, ref) : parts.owners,
    kind,
    ref,
    options,
    manager: options.fieldManager ?? DEFAULT_FIELD_MANAGER,
    shared: options.mode !== "exclusive",
    templatePath,
    ignored,
    managed: ignored.reduce((value, pattern) => withoutIgnored(value, pattern, kind.schema) as JsonObject, content),
    warnings,
  };
}
