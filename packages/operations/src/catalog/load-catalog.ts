import { type Catalog, type Condition, CRD_KIND, getIn, withReadableCrds } from "@deploywright/model";
import type { Lister } from "../port/ports.js";
import { listAll } from "../port/read.js";

/**
 * A snapshot of the CRDs that a cluster holds, with the built-in kinds. It needs the right to list CRDs.
 *
 * Caveats: it does not follow later changes, and a stale schema can refuse a good object, so load it for one task.
 * A CRD that the server does not serve, or whose schema is not structural, is left out: its kind stays undeclared.
 *
 * @example
 * const catalog = await loadCatalog(client);
 * await reconcile(client, certificate, { catalog });
 */
export async function loadCatalog(
  client: Lister,
  options: {
    /** Aborting it rejects the call with the signal's reason. */
    readonly signal?: AbortSignal;
  } = {},
): Promise<Catalog> {
  const { items } = await listAll(client, CRD_KIND, { signal: options.signal });
  return withReadableCrds(
    undefined,
    items.filter((crd) => !hasLostItsNames(crd)),
  );
}

/** Another CRD of the group had one of its names first. One that was already served stays so. */
function hasLostItsNames(crd: unknown): boolean {
  const conditions = getIn(crd, ["status", "conditions"]);
  const isFalse = (wanted: string): boolean =>
    Array.isArray(conditions) &&
    (conditions as Condition[]).some(({ type, status }) => type === wanted && status === "False");
  return isFalse("NamesAccepted") && isFalse("Established");
}
