import { type Client, reconcile } from "deploywright";
import { type Database, ensureSecret, newPassword, statefulSetFor } from "./database.js";

/** Every step is idempotent, and it is still wrong: interrupted between the Secrets, it gives them different passwords. */
export async function reconcileDatabase(client: Client, database: Database): Promise<void> {
  const password = newPassword();
  await ensureSecret(client, database, "server", password);
  await ensureSecret(client, database, "client", password);
  await reconcile(client, statefulSetFor(database), { owner: database });
}
