// What the server serves, in both of Kubernetes' formats: one document for each API version, and the aggregated one.
import { type Catalog, groupOf, type Kind, type KindEntry, type KindName, kindsIn } from "@deploywright/model";
import { singularIn } from "./definition.js";
import { isDeletableAtOnce, isNamespaced, servedKindOf, subresourcesOf } from "./route.js";

const VERBS = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];
const SUBRESOURCE_VERBS = ["get", "patch", "update"];
const SCALE = { group: "autoscaling", version: "v1", kind: "Scale" };
const STABILITIES = ["alpha", "beta", undefined];

const verbsOf = (kind: KindName): string[] =>
  VERBS.filter((verb) => verb !== "deletecollection" || isDeletableAtOnce(kind));

export const versionOf = (apiVersion: string): string => apiVersion.slice(apiVersion.indexOf("/") + 1);

export const groupVersionKindOf = ({ apiVersion, kind }: KindName): object => ({
  group: groupOf(apiVersion),
  version: versionOf(apiVersion),
  kind,
});

export function entriesAt(catalog: Catalog, apiVersion: string): KindEntry[] {
  return kindsIn(catalog)
    .filter((entry) => entry.apiVersion === apiVersion)
    .sort((a, b) => (a.plural < b.plural ? -1 : 1));
}

type Listed = Pick<
  Kind,
  "apiVersion" | "kind" | "plural" | "namespaced" | "hasStatus" | "shortNames" | "categories" | "crd"
> & { readonly scale?: unknown };

/** Compiling every built-in kind would double the time to kubectl's first answer. */
function kindsAt(catalog: Catalog, apiVersion: string): Listed[] {
  return entriesAt(catalog, apiVersion).map((entry) => {
    const { kind, resource } = entry;
    return resource ? { ...resource, apiVersion, kind, scale: resource.hasScale } : servedKindOf(entry);
  });
}

/** Each group's API versions, the preferred one first. Built-in groups come first, and so win a contested short name. */
export function groupsIn(catalog: Catalog): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const apiVersion of new Set(kindsIn(catalog).map((entry) => entry.apiVersion))) {
    const group = groupOf(apiVersion);
    groups.set(group, [...(groups.get(group) ?? []), apiVersion].sort(byPreference));
  }
  return groups;
}

/** v2, v1, v1beta2, v1beta1, v2alpha1, and then other names in alphabetical order. */
function byPreference(a: string, b: string): number {
  const rankOf = (apiVersion: string): number[] => {
    const [, major, stability, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(versionOf(apiVersion)) ?? [];
    return major ? [STABILITIES.indexOf(stability), Number(major), Number(minor)] : [-1, 0, 0];
  };
  const other = rankOf(b);
  const differences = rankOf(a).map((rank, index) => other[index]! - rank);
  return differences.find((difference) => difference !== 0) ?? (a < b ? -1 : 1);
}

export function apiGroup(name: string, apiVersions: readonly string[]): object {
  const versions = apiVersions.map((groupVersion) => ({ groupVersion, version: versionOf(groupVersion) }));
  return { name, versions, preferredVersion: versions[0] };
}

export function resourceList(catalog: Catalog, apiVersion: string): object {
  const resources = kindsAt(catalog, apiVersion).flatMap((kind) => {
    const { plural, shortNames, categories } = kind;
    const common = { namespaced: isNamespaced(kind), kind: kind.kind };
    return [
      {
        name: plural,
        singularName: singularIn(catalog, kind),
        ...common,
        verbs: verbsOf(kind),
        shortNames,
        categories,
      },
      ...subresourcesOf(kind).map((subresource) => ({
        name: `${plural}/${subresource}`,
        singularName: "",
        ...common,
        ...(subresource === "scale" && SCALE),
        verbs: SUBRESOURCE_VERBS,
      })),
    ];
  });
  return { kind: "APIResourceList", apiVersion: "v1", groupVersion: apiVersion, resources };
}

export function aggregatedList(catalog: Catalog, groups: readonly [string, string[]][]): object {
  const resourceOf = (kind: Listed): object => ({
    resource: kind.plural,
    responseKind: groupVersionKindOf(kind),
    scope: isNamespaced(kind) ? "Namespaced" : "Cluster",
    singularResource: singularIn(catalog, kind),
    verbs: verbsOf(kind),
    shortNames: kind.shortNames,
    categories: kind.categories,
    subresources: subresourcesOf(kind).map((subresource) => ({
      subresource,
      responseKind: subresource === "scale" ? SCALE : groupVersionKindOf(kind),
      verbs: SUBRESOURCE_VERBS,
    })),
  });
  const items = groups.map(([name, apiVersions]) => ({
    metadata: { name },
    versions: apiVersions.map((apiVersion) => ({
      version: versionOf(apiVersion),
      resources: kindsAt(catalog, apiVersion).map(resourceOf),
      freshness: "Current",
    })),
  }));
  return { kind: "APIGroupDiscoveryList", apiVersion: "apidiscovery.k8s.io/v2", metadata: {}, items };
}
