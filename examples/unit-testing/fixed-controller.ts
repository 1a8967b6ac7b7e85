import { type Client, reconcile } from "deploywright";
import { type Database, ensureSecret, newPassword, passwordIn, statefulSetFor } from "./database.js";

/** The second Secret takes its password from the cluster, which outlives the process. */
export async function reconcileDatabase(client: Client, database: Database): Promise<void> {
  const server = await ensureSecret(client, database, "server", newPassword());
  await ensureSecret(client, database, "client", passwordIn(server));
  await reconcile(client, statefulSetFor(database), { owner: database });
}
