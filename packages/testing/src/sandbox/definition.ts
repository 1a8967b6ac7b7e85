// What only serving needs of a CRD, and so its Kind does not hold.
import { type Catalog, crdsIn, equal, getIn, type JsonObject, type Kind } from "@deploywright/model";

type Defined = Pick<Kind, "apiVersion" | "kind" | "crd">;

const specOf = (catalog: Catalog, { crd }: Defined): unknown =>
  crd &&
  getIn(
    crdsIn(catalog).find((source) => getIn(source, ["metadata", "name"]) === crd.name),
    ["spec"],
  );

const nameIn = (catalog: Catalog, kind: Defined, field: string): string | undefined =>
  getIn(specOf(catalog, kind), ["names", field]) as string | undefined;

export const singularIn = (catalog: Catalog, kind: Defined): string =>
  nameIn(catalog, kind, "singular") || kind.kind.toLowerCase();

export const listKindIn = (catalog: Catalog, kind: Defined): string =>
  nameIn(catalog, kind, "listKind") || `${kind.kind}List`;

/** Whether a kind's CRD is gone from the later catalog, or has another spec there. */
export const isRedefined = (kind: Defined, earlier: Catalog, later: Catalog): boolean =>
  earlier !== later && !equal(specOf(earlier, kind), specOf(later, kind));

/** The entry of `spec.versions` that a kind was made of. */
export function versionIn(catalog: Catalog, kind: Defined): JsonObject | undefined {
  const versions = getIn(specOf(catalog, kind), ["versions"]) as JsonObject[] | undefined;
  return versions?.find(({ name }) => kind.apiVersion.endsWith(`/${name as string}`));
}
