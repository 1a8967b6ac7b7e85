import { randomUUID } from "node:crypto";
import { type Client, type KubeObject, type ObjectMeta, reconcile } from "deploywright";

export const DATABASES = { apiVersion: "example.com/v1", kind: "Database" };

export type Database = { apiVersion: string; kind: string; metadata: ObjectMeta; spec: { version: string } };

export function statefulSetFor({ metadata: { name }, spec }: Database) {
  const labels = { app: name };
  const container = {
    name: "postgres",
    image: `postgres:${spec.version}`,
    envFrom: [{ secretRef: { name: `${name}-server` } }],
  };
  return {
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: { name },
    spec: {
      serviceName: name,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [container] } },
    },
  };
}

export const newPassword = (): string => btoa(randomUUID());

export const passwordIn = (secret: KubeObject): string => (secret.data as { PASSWORD: string }).PASSWORD;

/** Makes sure that the server's or the clients' Secret exists. One that does keeps its password. */
export async function ensureSecret(
  client: Client,
  owner: Database,
  role: "server" | "client",
  password: string,
): Promise<KubeObject> {
  const secret = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: `${owner.metadata.name}-${role}` },
    data: { PASSWORD: password },
  };
  return (await reconcile(client, secret, { owner, ignore: ["data.PASSWORD"] })).object;
}
