// Which object a plan is about, and who owns it.
import {
  DeploywrightError,
  describeInput,
  describeRef,
  dnsLabelProblem,
  fieldError,
  getIn,
  isObject,
  type Kind,
  type Catalog,
  catalogOrBuiltIn,
  kindIn,
  kindOfObject,
  type OwnerReference,
  pathSegmentProblem,
  type Ref,
} from "@deploywright/model";
import { badOption, checkOptions, type PlanOptions } from "./options.js";

export type Identity = {
  readonly catalog: Catalog;
  readonly kind: Kind;
  readonly ref: Ref;
  readonly owner: OwnerReference | undefined;
};

const textAt = (object: unknown, ...path: string[]): string | undefined => {
  const value = getIn(object, path);
  return typeof value === "string" && value !== "" ? value : undefined;
};

/** Checks the options, and as much of `desired` as it takes to name it. */
export function identify(desired: unknown, options: PlanOptions): Identity {
  checkOptions(options);
  const catalog = catalogOrBuiltIn(options.catalog);
  const kind = kindOfObject(catalog, desired);
  const refuse = (field: string, problem: string | undefined): void => {
    if (problem !== undefined) throw fieldError("Invalid", desired, field, problem);
  };
  const name = textAt(desired, "metadata", "name") ?? "";
  const hint = textAt(desired, "metadata", "generateName")
    ? ": an object with a generated name cannot be found again"
    : ", as a string";
  refuse("metadata.name", name ? pathSegmentProblem(name) : `is required${hint}`);

  const ownerNamespace = textAt(options.owner, "metadata", "namespace");
  const stated = getIn(desired, ["metadata", "namespace"]) ?? "";
  if (typeof stated !== "string") refuse("metadata.namespace", "must be a string");
  const namespace = kind.namespaced === false ? undefined : (stated as string) || options.namespace || ownerNamespace;
  if (namespace) refuse("metadata.namespace", dnsLabelProblem(namespace));
  else if (kind.namespaced)
    refuse("metadata.namespace", "is required. State it, or pass the option namespace or owner");
  if (ownerNamespace && ownerNamespace !== namespace) {
    refuse(
      "metadata.namespace",
      `must be that of its owner, ${describeInput(options.owner)}, or the garbage collector would delete it or never would`,
    );
  }

  const { apiVersion } = kind;
  const ref = namespace ? { apiVersion, kind: kind.kind, namespace, name } : { apiVersion, kind: kind.kind, name };
  return { catalog, kind, ref, owner: options.owner === undefined ? undefined : controllerReference(options.owner) };
}

/** The reference by which an object names `owner` as its controller. */
export function controllerReference(owner: unknown): OwnerReference {
  const need = (...path: string[]): string =>
    textAt(owner, ...path) ?? badOption("owner", `has no ${path.join(".")}. Pass the owner as the server returned it`);
  return {
    apiVersion: need("apiVersion"),
    kind: need("kind"),
    name: need("metadata", "name"),
    uid: need("metadata", "uid"),
    controller: true,
    blockOwnerDeletion: true,
  };
}

/** Refuses a live object that is another object. An item of a typed list may lack its kind. */
export function checkSameObject(live: unknown, { catalog, kind, ref }: Identity): void {
  const refuse = (field: string): never => {
    const message = `${describeRef(ref)}: the live object, ${describeInput(live)}, differs in ${field}. Pass the same object, or undefined if it does not exist.`;
    throw new DeploywrightError("Invalid", message, { field });
  };
  if (!isObject(live)) return refuse("kind");
  if ((live.kind ?? ref.kind) !== ref.kind) refuse("kind");
  const apiVersion = textAt(live, "apiVersion") ?? ref.apiVersion;
  if (
    apiVersion !== ref.apiVersion &&
    (kind.isCustom || !kind.hasSchema || kindIn(catalog, apiVersion, ref.kind).schema.name !== kind.schema.name)
  )
    refuse("apiVersion");
  if (textAt(live, "metadata", "name") !== ref.name) refuse("metadata.name");
  const namespace = textAt(live, "metadata", "namespace");
  if (namespace && ref.namespace && namespace !== ref.namespace) refuse("metadata.namespace");
}

/** The live references, with ours added or brought up to date. Refuses to take an object from its controller. */
export function mergeOwners(
  declared: readonly OwnerReference[],
  live: readonly OwnerReference[],
  ref: Ref,
): OwnerReference[] {
  const ours = declared.find((reference) => reference.controller);
  const theirs = live.find((reference) => reference.controller);
  if (ours && theirs && ours.uid !== theirs.uid) {
    const named = (owner: OwnerReference): string => `${describeRef(owner)} (uid ${owner.uid})`;
    const message = `${describeRef(ref)} is controlled by ${named(theirs)}, not by ${named(ours)}. Use another name, or remove that owner reference.`;
    throw new DeploywrightError("NotOwned", message, { field: "metadata.ownerReferences" });
  }
  return [...new Map([...live, ...declared].map((reference) => [reference.uid, reference])).values()];
}
