import type { KubeConfigLike } from "@deploywright/kubernetes";

/** A test cluster behind the Kubernetes HTTP API, as `cluster.serve()` gives it. */
export interface Sandbox {
  /** The path of a kubeconfig file, for kubectl and for client-node's `loadFromFile`. Only its owner can read it. */
  readonly kubeconfig: string;
  /** The same access, in the shape that `createKubernetesClient` takes. */
  readonly kubeConfig: KubeConfigLike;
  /** The server's URL, on 127.0.0.1. */
  readonly server: string;
  /** The bearer token that every request needs. It is an administrator's. */
  readonly token: string;
  /** The PEM certificate that vouches for the server. */
  readonly ca: string;
  /**
   * Ends the server and its connections, and removes the kubeconfig. The cluster stays, and stands still again.
   * Rejects, after all that, with the error of a controller or pod rule that threw while the cluster was served.
   */
  close(): Promise<void>;
}
