import {
  DeploywrightError,
  equal,
  getOwn,
  isObject,
  type JsonObject,
  type KubeObject,
  setOwn,
} from "@deploywright/model";
import { withServerDefaults } from "./server-defaults.js";
import type { KindDetails } from "./define-kind.js";

/** Holds the spec as it was in the named version, where converting back would not give it. */
const keptAs = (version: string): string => `conversion.deploywright/${version}`;

/** An object at another version of its kind. Converting it back gives what it was, with the edits made in between. */
export function convertTo(details: KindDetails, object: KubeObject, apiVersion: string): KubeObject {
  const from = versionIn(details, object.apiVersion);
  const to = versionIn(details, apiVersion);
  const { version: current } = details.options;
  if (from === to) return object;
  return from === current || to === current
    ? step(details, object, from, to)
    : step(details, step(details, object, from, current), current, to);
}

function versionIn({ crd, options }: KindDetails, apiVersion: string): string {
  const version = crd.spec.versions.find(({ name }) => `${options.group}/${name}` === apiVersion);
  if (version) return version.name;
  throw new DeploywrightError("BadRequest", `${options.kind} has no version ${JSON.stringify(apiVersion)}`);
}

function step(details: KindDetails, object: KubeObject, from: string, to: string): KubeObject {
  const there = (spec: unknown): unknown => convertSpec(details, spec, from, to);
  const back = (spec: unknown): unknown => convertSpec(details, spec, to, from);
  const { annotations: given, ...metadata } = object.metadata;
  const { [keptAs(to)]: keptText, [keptAs(from)]: _, ...annotations } = given ?? {};

  let spec = there(object.spec);
  try {
    const kept: unknown = keptText === undefined ? undefined : JSON.parse(keptText);
    if (isObject(kept)) spec = withEdits(kept, there(back(kept)), spec);
  } catch {
    // Anyone can edit an annotation, and that must not make the object unreadable.
  }
  if (!equal(back(spec), object.spec ?? {})) annotations[keptAs(from)] = JSON.stringify(object.spec ?? {});
  const annotated = Object.keys(annotations).length > 0 ? { ...metadata, annotations } : metadata;
  return { ...object, apiVersion: `${details.options.group}/${to}`, metadata: annotated, spec };
}

function convertSpec({ options, catalog }: KindDetails, spec: unknown, from: string, to: string): unknown {
  // A field that `{ ...spec }` carries into a version that lacks it must count as lost, for the server drops it.
  const asStored = (value: unknown, version: string): unknown =>
    withServerDefaults(
      catalog,
      { apiVersion: `${options.group}/${version}`, kind: options.kind },
      { spec: value },
      { dropUnknown: true },
    ).spec;
  const given = asStored(spec ?? {}, from);
  const converted = to === options.version ? options.versions?.[from]?.up(given) : options.versions?.[to]?.down(given);
  if (isObject(converted)) return asStored(converted, to);
  throw new DeploywrightError("InternalError", `${options.kind}: converting from ${from} to ${to} gave no spec`);
}

/** `kept`, with whatever changed from `before` to `after`. */
function withEdits(kept: unknown, before: unknown, after: unknown): unknown {
  if (equal(before, after)) return kept;
  if (!isObject(kept) || !isObject(before) || !isObject(after)) return after;
  const merged: JsonObject = {};
  for (const name of new Set([...Object.keys(after), ...Object.keys(kept)])) {
    const value = withEdits(getOwn(kept, name), getOwn(before, name), getOwn(after, name));
    if (value !== undefined) setOwn(merged, name, value);
  }
  return merged;
}
