import { afterEach, jest } from "@jest/globals";
import { createKubernetesClient } from "deploywright/kubernetes";
import { createTestClock } from "../../packages/testing/src/clock/test-clock.js";
import { type Handler, startMockServer, withDiscovery } from "./mock-server.js";

const cleanups: (() => Promise<void>)[] = [];
afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));

/** A Kubernetes client with a controlled clock, on a mock server. Both are closed after the test. */
export async function mockKubernetes(handle: Handler, applyToHTTPSOptions = (_: any): void | Promise<void> => {}) {
  const server = await startMockServer(withDiscovery(handle));
  const clock = createTestClock();
  const logger = { debug: jest.fn(), info: jest.fn(), warn: jest.fn(), error: jest.fn() };
  const kubeConfig = { getCurrentCluster: () => ({ server: server.url }), applyToHTTPSOptions };
  const client = createKubernetesClient(kubeConfig, { clock, logger });
  cleanups.push(() => client.close().then(() => server.close()));
  /** The requests so far, discovery aside. */
  const sent = () => server.requests.filter(({ path }) => path !== "/api/v1");
  return { server, clock, logger, client, sent };
}
