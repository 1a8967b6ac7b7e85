import { type Catalog, type JsonObject, kindIn, type Query, readOrExplain } from "@deploywright/model";

/** A copy of a resource's spec and status with the server's defaults. Unknown fields stay, unless they are to be dropped. */
export function withServerDefaults(
  catalog: Catalog,
  { apiVersion, kind }: Query,
  { spec, status }: JsonObject,
  { dropUnknown = false } = {},
): JsonObject {
  const { schema } = kindIn(catalog, apiVersion, kind);
  const read = readOrExplain({ kind, spec, status }, schema, { keepAssigned: true, dropUnknown }, "Invalid");
  return Object.fromEntries(Object.entries(read).filter(([part]) => part === "spec" || part === "status"));
}
