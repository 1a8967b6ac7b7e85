// The server's bridge from kubectl's client-side apply to its server-side apply, and back.
import {
  compareFields,
  difference,
  type FieldSet,
  fieldsOf,
  getOwn,
  isObject,
  type Kind,
  type KubeObject,
  union,
} from "@deploywright/model";

const KUBECTL = "kubectl";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const ANNOTATIONS_LIMIT = 256 * 1024;

/** The paths that kubectl may change without a conflict: those that still hold what it last applied. */
export function appliedByKubectl(live: KubeObject, { schema }: Kind, manager: string): FieldSet | undefined {
  const applied = manager === KUBECTL ? parse(getOwn(live.metadata.annotations, LAST_APPLIED)) : undefined;
  if (!isObject(applied) || applied.apiVersion !== live.apiVersion) return undefined;
  const { changed, removed } = compareFields(applied, live, schema);
  return difference(fieldsOf(applied, schema), union(changed, removed));
}

/** Keeps the annotation up to date where there is one, unless that would make the annotations too large. */
export function withLastApplied(object: KubeObject, config: KubeObject, manager: string): KubeObject {
  const { [LAST_APPLIED]: earlier, ...annotations } = object.metadata.annotations ?? {};
  if (manager !== KUBECTL || !earlier) return object;
  const { [LAST_APPLIED]: _, ...stated } = config.metadata?.annotations ?? {};
  const metadata = { ...config.metadata, annotations: config.metadata?.annotations ? stated : undefined };
  const updated = { ...annotations, [LAST_APPLIED]: `${JSON.stringify({ ...config, metadata }, sortKeys)}\n` };
  const size = Object.entries(updated).reduce((sum, [key, value]) => sum + key.length + value.length, 0);
  return { ...object, metadata: { ...object.metadata, annotations: size > ANNOTATIONS_LIMIT ? annotations : updated } };
}

function sortKeys(_: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

function parse(text: string | undefined): unknown {
  try {
    return text && JSON.parse(text);
  } catch {
    return undefined;
  }
}
