// The scale subresource: a small object of its own, made from its parent and written back into it.
import {
  clone,
  compileRoot,
  DeploywrightError,
  ensureIn,
  type FieldTable,
  formatLabelSelector,
  getIn,
  intersection,
  isObject,
  isRight,
  type Kind,
  type KubeObject,
  type LabelSelectorInput,
  type ManagedFieldsEntry,
  once,
  type ScalePaths,
  schemalessKind,
  setOfPaths,
} from "@deploywright/model";
import { describe, refusal } from "../context/store.js";
import { disown, isSameManager, type Owner, readOwners, writeOwners } from "../managed-fields/owners.js";

const SCALE = { apiVersion: "autoscaling/v1", kind: "Scale" };
const REPLICAS = ["spec", "replicas"];
const TABLE: FieldTable = {
  Scale: {
    apiVersion: "string",
    kind: "string",
    metadata: "meta.ObjectMeta always",
    spec: "ScaleSpec always",
    status: "ScaleStatus always",
  },
  ScaleSpec: { replicas: "int32" },
  ScaleStatus: { replicas: "int32 always", selector: "string" },
};
/** What a patch finds in place of a count that a custom resource lacks. */
export const NO_REPLICAS = -(2 ** 31);

export const scaleKind = /* @__PURE__ */ once((): Kind => ({
  ...schemalessKind(SCALE),
  origin: "builtIn",
  isCustom: false,
  hasSchema: true,
  hasStatus: false,
  schema: compileRoot("Scale", {}, TABLE),
}));

/** An object's Scale. `absent` stands for a count that it lacks, which is otherwise an error. */
export function scaleOf(object: KubeObject, paths: ScalePaths, absent?: number): KubeObject {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const replicas = getIn(object, paths.specReplicasPath) ?? absent;
  if (replicas === undefined) {
    const message = `${describe(object)}: it has no Scale, as ${paths.specReplicasPath.join(".")} is not set`;
    throw new DeploywrightError("InternalError", message, { retryable: false });
  }
  const selector = paths.labelSelectorPath && selectorText(getIn(object, paths.labelSelectorPath));
  return {
    ...SCALE,
    metadata: { name, ...(namespace && { namespace }), uid, resourceVersion, creationTimestamp },
    spec: replicas === 0 ? {} : { replicas },
    status: { replicas: getIn(object, paths.statusReplicasPath) ?? 0, ...(selector && { selector }) },
  };
}

function selectorText(selector: unknown): string | undefined {
  if (!isObject(selector)) return selector as string | undefined;
  const text = formatLabelSelector(selector as LabelSelectorInput);
  return isRight(text) ? text.right : undefined;
}

/** The Scale that a write starts from. Whoever owns the parent's count owns the Scale's. */
export function scaleToEdit(object: KubeObject, paths: ScalePaths): KubeObject {
  const count = setOfPaths([paths.specReplicasPath]);
  const owners = readOwners(object.metadata.managedFields)
    .filter(({ fields }) => intersection(fields, count))
    .map(({ entry }) => ({ entry: { ...entry, apiVersion: SCALE.apiVersion }, fields: setOfPaths([REPLICAS]) }));
  const scale = scaleOf(object, paths, NO_REPLICAS);
  if (owners.length > 0) scale.metadata.managedFields = writeOwners(owners);
  return scale;
}

/** A copy of an object with the count of a Scale, and with that count's owners. */
export function withScale(object: KubeObject, scale: KubeObject, paths: ScalePaths): KubeObject {
  const replicas = (getIn(scale, REPLICAS) as number | undefined) ?? 0;
  if (replicas === NO_REPLICAS) throw refusal("BadRequest", object, "must be stated", "spec.replicas");
  if (replicas < 0) throw refusal("Invalid", object, "must be 0 or more", "spec.replicas");
  const next = clone(object);
  ensureIn(next, paths.specReplicasPath.slice(0, -1))[paths.specReplicasPath.at(-1)!] = replicas;
  next.metadata.managedFields = parentEntries(object, scale, paths);
  return next;
}

/**
 * A Scale's owner is matched with the parent's by name and, for an updater, by version. So, as on Kubernetes 1.34, an
 * updater that keeps the count gets a second entry for it, and a new entry has no time.
 */
function parentEntries(object: KubeObject, scale: KubeObject, paths: ScalePaths): ManagedFieldsEntry[] | undefined {
  const count = setOfPaths([paths.specReplicasPath]);
  const owners = readOwners(object.metadata.managedFields);
  const holders = readOwners(scale.metadata.managedFields).filter(({ fields }) =>
    intersection(fields, setOfPaths([REPLICAS])),
  );
  const keepsCount = ({ entry, fields }: Owner): boolean =>
    intersection(fields, count) !== undefined && holders.some((holder) => isSameManager(holder.entry, entry));
  const keepers = owners.filter(keepsCount);
  const newcomers = holders
    .filter((holder) => !keepers.some(({ entry }) => isSameManager(holder.entry, entry)))
    .map(({ entry: { time: _, ...entry } }) => ({ entry: { ...entry, apiVersion: object.apiVersion }, fields: count }));
  const losers = owners.filter((owner) => !keepers.includes(owner));
  return writeOwners([...keepers, ...disown(losers, count), ...newcomers]);
}
