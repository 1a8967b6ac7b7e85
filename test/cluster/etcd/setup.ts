import { afterAll, afterEach, beforeAll } from "@jest/globals";
import type { FullClient } from "deploywright";
import { createEtcdClient, type EtcdClientOptions } from "deploywright/etcd";
import { type Etcd, startEtcd } from "../../support/etcd.js";

export let etcd: Etcd;
export let endpoints: string[];

/** Sets `etcd` and `endpoints` for the tests of the calling file. */
export function startForThisFile(...options: Parameters<typeof startEtcd>): void {
  beforeAll(async () => {
    etcd = await startEtcd(...options);
    ({ endpoints } = etcd);
  });
  afterAll(() => etcd?.stop());
}

const cleanups: (() => Promise<void>)[] = [];
let prefixes = 0;

afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export const afterTest = (cleanup: () => Promise<void>) => void cleanups.push(cleanup);
export const newPrefix = () => `/test-${++prefixes}`;

/** A client, with a prefix of its own unless it is given one, that is closed after the test. */
export function connect(options: EtcdClientOptions): FullClient {
  const client = createEtcdClient({ prefix: newPrefix(), ...options });
  afterTest(() => client.close());
  return client;
}

export const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap", namespace: "ns" };
export const refTo = (name: string) => ({ ...CONFIG_MAPS, name });
export const configMap = (name: string, data = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { namespace: "ns", name },
  data,
});

/** Collects "TYPE name" for each event, until the client closes. `failure` is what the watch threw. */
export function follow(client: FullClient, resourceVersion: string) {
  const followed = { events: [] as string[], failure: undefined as unknown };
  (async () => {
    for await (const { type, object } of client.watch(CONFIG_MAPS, { resourceVersion })) {
      if (type !== "BOOKMARK") followed.events.push(`${type} ${object.metadata.name}`);
    }
  })().catch((error) => (followed.failure = error));
  return followed;
}
