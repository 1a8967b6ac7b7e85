import type { KubeConfigLike } from "@deploywright/kubernetes";

/** What it takes to reach a control plane. `ca` is PEM text. */
export type Access = { server: string; token: string; ca: string };

/** The text of a kubeconfig file. JSON is YAML, and needs no quoting rules. */
export function kubeconfigText({ server, token, ca }: Access): string {
  const cluster = { server, "certificate-authority-data": Buffer.from(ca).toString("base64") };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "local",
    clusters: [{ name: "local", cluster }],
    users: [{ name: "admin", user: { token } }],
    contexts: [{ name: "local", context: { cluster: "local", user: "admin", namespace: "default" } }],
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}

/** Stands in for client-node's KubeConfig, which a default jest set-up cannot import. */
export function kubeConfigOf({ server, token, ca }: Access): KubeConfigLike {
  return {
    getCurrentCluster: () => ({ server }),
    applyToHTTPSOptions(options) {
      Object.assign(options, { ca, headers: { Authorization: `Bearer ${token}` } });
    },
  };
}
