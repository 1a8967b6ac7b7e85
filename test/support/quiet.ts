import { formatPlan, reconcile, refOf } from "deploywright";

/** The same client, counting the writes and dry runs that are sent through it. */
export function counting(client) {
  const sent: string[] = [];
  const count =
    (method: string) =>
    (...args: unknown[]) => {
      sent.push(method);
      return client[method](...args);
    };
  const methods = ["create", "update", "delete", "dryRun"].filter((method) => client[method]);
  const { keepsLargeIntegers } = client;
  return {
    sent,
    keepsLargeIntegers,
    get: client.get.bind(client),
    ...Object.fromEntries(methods.map((method) => [method, count(method)])),
  } as any;
}

/** Reconciles until a pass sends nothing and a dry run shows nothing. Throws if that is not so by pass `by`. */
export async function rest(client, desired, options = {}, by = 3) {
  const reports: any[] = [];
  const requests: string[][] = [];
  for (let pass = 1; pass <= by; pass++) {
    const counted = counting(client);
    reports.push(await reconcile(counted, desired, options));
    requests.push(counted.sent);
    if (counted.sent.length > 0) continue;
    const preview = await reconcile(client, desired, { ...options, dryRun: true });
    if (preview.action === "none" && preview.changes.length === 0)
      return { reports, requests, object: reports.at(-1).object };
  }
  throw new Error(`not quiet by pass ${by}: ${formatPlan(reports.at(-1))}`);
}

/** Deletes an object although no controller is there to release it. */
export async function discard(client, object): Promise<void> {
  const ref = refOf(object);
  if (!(await client.get(ref))) return;
  await client.delete(ref, { propagation: "Background", gracePeriodSeconds: 0 });
  // It may be gone at any moment: the server releases a CRD by itself.
  await client.patch(ref, { metadata: { finalizers: null } }, { type: "merge" }).catch((error) => {
    if (error.reason !== "NotFound") throw error;
  });
}
