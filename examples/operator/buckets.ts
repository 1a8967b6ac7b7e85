/** Where backups go: an object store outside the cluster. Both calls may be repeated. */
export type Buckets = {
  /** Makes a database's bucket unless it exists, and gives its name. */
  ensure(id: string): Promise<string>;
  remove(id: string): Promise<void>;
};

/** The buckets of a store that makes one with PUT, and removes one with DELETE. */
export function bucketsAt(url: string | undefined): Buckets {
  async function call(method: string, id: string, alreadyDone: number): Promise<string> {
    if (!url) throw new Error("Set BUCKETS_URL to the address of the object store");
    const bucket = `db-${id}`;
    const reply = await fetch(`${url}/${bucket}`, { method, signal: AbortSignal.timeout(30_000) });
    const text = await reply.text();
    if (!reply.ok && reply.status !== alreadyDone) throw new Error(`${method} of ${bucket}: ${reply.status} ${text}`);
    return bucket;
  }
  return {
    ensure: (id) => call("PUT", id, 409),
    async remove(id) {
      await call("DELETE", id, 404);
    },
  };
}
