import { createKubernetesClient, loadKubeConfig } from "@deploywright/kubernetes";
import type { Host } from "./commands/session.js";

/** Reaches the cluster that kubectl would, given the same flags. */
export const connectByKubeConfig: Host["connect"] = async ({ kubeconfig, context }, { signal, onWarning }) => {
  const kubeConfig = loadKubeConfig({ path: kubeconfig, context });
  // A login may wait for a person, which a request's deadline would cut short.
  await kubeConfig.applyToHTTPSOptions({ signal });
  const ignore = (): void => {};
  const warn = ({ object = "server" }: { object?: string }, text: string): void => onWarning?.(`${object}: ${text}`);
  const client = createKubernetesClient(kubeConfig, { logger: { debug: ignore, info: ignore, warn, error: warn } });
  return {
    client,
    server: kubeConfig.getCurrentCluster().server,
    context: kubeConfig.context,
    namespace: kubeConfig.namespace,
    close: () => client.close(),
  };
};
