// The CustomResourceDefinitions of a set.
import {
  attempt,
  type Catalog,
  CRD_KIND,
  getIn,
  getOwn,
  isLeft,
  isObject,
  type KubeObject,
  normalize,
  type ObjectInput,
  withReadableCrds,
} from "@deploywright/model";
import type { Report } from "../plan/report.js";
import { kindKey } from "./stages.js";

/** The kind that an object defines, if it is a CustomResourceDefinition, as {@link kindKey} spells it. */
export function definedKind(object: ObjectInput): string | undefined {
  if (getIn(object, ["kind"]) !== CRD_KIND.kind || object.apiVersion !== CRD_KIND.apiVersion) return undefined;
  const group = getIn(object, ["spec", "group"]);
  const kind = getIn(object, ["spec", "names", "kind"]);
  return typeof group === "string" && typeof kind === "string" ? `${group}/${kind}` : undefined;
}

/** An apiVersion at which a stored CustomResourceDefinition is served. */
export function servedVersionOf(definition: KubeObject): string | undefined {
  const { group, versions = [] } = definition.spec as {
    group: string;
    versions?: { name: string; served?: boolean }[];
  };
  const served = versions.find((version) => version.served);
  return served === undefined ? undefined : `${group}/${served.name}`;
}

/** Whether a report makes a CustomResourceDefinition, or changes what it defines. */
export const changesDefinition = ({ action, changes }: Report): boolean =>
  action === "create" || changes.some(({ path }) => path.startsWith("spec"));

/** A catalog with those of a set's CRDs that define one of its objects. A bad one is left to its own plan, or to the server. */
export function withOwnDefinitions(given: Catalog | undefined, objects: readonly ObjectInput[]): Catalog | undefined {
  const definitions = objects.filter((object) => definedKind(object) !== undefined);
  if (definitions.length === 0) return given;
  const isTyped = (object: unknown): object is KubeObject =>
    isObject(object) && typeof object.apiVersion === "string" && typeof object.kind === "string";
  const used = new Set<string | undefined>(objects.filter(isTyped).map(kindKey));
  const needed = definitions.filter((definition) => used.has(definedKind(definition)));
  return needed.length > 0 ? withReadableCrds(given, needed) : given;
}

/** Whether a server's answer to a write lacks a field that the catalog's schema keeps, as if its own were an older one. */
export function isStaleAnswer(sent: ObjectInput, answer: KubeObject, catalog: Catalog | undefined): boolean {
  const normal = attempt(() => normalize(sent as KubeObject, { catalog }));
  if (isLeft(normal)) return false;
  const { metadata: _metadata, status: _status, ...expected } = normal.right;
  return lacksFieldOf(expected, answer);
}

/** Values are not compared, as admission may change them. */
function lacksFieldOf(expected: unknown, stored: unknown): boolean {
  if (Array.isArray(expected) && Array.isArray(stored)) {
    return expected.length === stored.length && expected.some((item, at) => lacksFieldOf(item, stored[at]));
  }
  if (!isObject(expected) || !isObject(stored)) return false;
  return Object.entries(expected).some(
    ([key, value]) => value !== undefined && (!Object.hasOwn(stored, key) || lacksFieldOf(value, getOwn(stored, key))),
  );
}
