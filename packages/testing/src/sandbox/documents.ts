// The paths that are not about objects: discovery, OpenAPI, version and health.
import { type Catalog, quote } from "@deploywright/model";
import { aggregatedList, apiGroup, groupsIn, resourceList } from "./discovery.js";
import { JSON_TYPE, negotiate } from "./media.js";
import { EMPTY_V2, openApiDocument, openApiIndex } from "./openapi.js";
import { splitVersion } from "./route.js";
import { notServed } from "./status.js";

export type Reply = { readonly code?: number; readonly type?: string; readonly text: string };

const AGGREGATED = "apidiscovery.k8s.io/v2/APIGroupDiscoveryList";
const AGGREGATED_TYPE = `${JSON_TYPE};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList`;
const OPENAPI_V2_TYPE = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
const HEALTH = ["healthz", "livez", "readyz"];
/** The release that the built-in kinds were taken from. Generated clients demand every field. */
const VERSION = {
  major: "1",
  minor: "34",
  gitVersion: "v1.34.0+deploywright",
  gitCommit: "",
  gitTreeState: "",
  buildDate: "",
  goVersion: "",
  compiler: "",
  platform: "",
};

export const jsonReply = (value: object): Reply => ({ text: JSON.stringify(value) });

export function documentAt(segments: readonly string[], accept: string | undefined, catalog: Catalog): Reply {
  const path = segments.join("/");
  if (HEALTH.includes(path)) return { type: "text/plain", text: "ok" };
  if (path === "version") return jsonReply(VERSION);
  if (path === "openapi/v3") return jsonReply(openApiIndex(catalog));
  if (path === "openapi/v2") {
    if (accept?.includes("protobuf")) return { type: OPENAPI_V2_TYPE, text: EMPTY_V2 };
    return jsonReply({ swagger: "2.0", info: { title: "Kubernetes", version: "unversioned" }, paths: {} });
  }

  const groups = groupsIn(catalog);
  if (path === "api" || path === "apis") {
    const listed = [...groups].filter(([name]) => (name === "") === (path === "api"));
    if (negotiate(accept, [AGGREGATED]))
      return { ...jsonReply(aggregatedList(catalog, listed)), type: AGGREGATED_TYPE };
    if (path === "api") return jsonReply({ kind: "APIVersions", versions: ["v1"], serverAddressByClientCIDRs: [] });
    return jsonReply({ kind: "APIGroupList", apiVersion: "v1", groups: listed.map((group) => apiGroup(...group)) });
  }
  const [root, group] = segments;
  const versions = root === "apis" && segments.length === 2 && group ? groups.get(group) : undefined;
  if (versions) return jsonReply({ kind: "APIGroup", apiVersion: "v1", ...apiGroup(group!, versions) });

  const isOpenApi = path.startsWith("openapi/v3/");
  const { apiVersion = "", rest } = splitVersion(segments.slice(isOpenApi ? 2 : 0)) ?? {};
  if (rest?.length !== 0 || ![...groups.values()].flat().includes(apiVersion))
    throw notServed(`there is nothing at ${quote(`/${path}`)}`);
  return jsonReply(isOpenApi ? openApiDocument(catalog, apiVersion) : resourceList(catalog, apiVersion));
}
