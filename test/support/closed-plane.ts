import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from "deploywright/testing";

/**
 * A control plane that may hold other people's webhooks and APIServices. Whatever it would send to a Service goes to
 * a socket of ours, which hangs up. A webhook with a URL would go past that, so {@link assertCallsOnlyServices} first.
 */
export async function startClosedPlane(
  options: ControlPlaneOptions = {},
): Promise<{ plane: ControlPlane; stop: () => Promise<void> }> {
  const folder = mkdtempSync(join(tmpdir(), "egress-"));
  const udsName = join(folder, "socket");
  const sink = createServer((socket) => socket.destroy());
  await new Promise<void>((listening) => sink.listen(udsName, listening));
  const config = {
    apiVersion: "apiserver.k8s.io/v1beta1",
    kind: "EgressSelectorConfiguration",
    egressSelections: [
      { name: "cluster", connection: { proxyProtocol: "HTTPConnect", transport: { uds: { udsName } } } },
    ],
  };
  const file = join(folder, "egress.json");
  writeFileSync(file, JSON.stringify(config));
  const cleanUp = (): void => {
    sink.close();
    rmSync(folder, { recursive: true });
  };
  // With aggregator routing a Service is reached by its endpoints, and there are none.
  const apiServerFlags = [`--egress-selector-config-file=${file}`, "--enable-aggregator-routing"];
  const plane = await startControlPlane({ ...options, apiServerFlags }).catch((error: unknown) => {
    cleanUp();
    throw error;
  });
  return { plane, stop: () => plane.stop().finally(cleanUp) };
}

/** Throws if an object could make the API server call an address of its own choosing. */
export function assertCallsOnlyServices(objects: readonly any[]): void {
  for (const { kind, metadata, spec, webhooks = [] } of objects) {
    const configs = [...webhooks, spec?.conversion?.webhook].map((hook) => hook?.clientConfig);
    const hasAddress =
      configs.some((config) => config?.url) || spec?.type === "ExternalName" || kind.startsWith("Endpoint");
    if (hasAddress) throw new Error(`${kind} ${metadata.name} names an address`);
  }
}
