// In a file of its own, so that users' compilers need no types for Node to read it.

/** The part of @kubernetes/client-node's `KubeConfig` that the client calls. */
export interface KubeConfigLike {
  getCurrentCluster(): { readonly server: string; readonly proxyUrl?: string | undefined } | null | undefined;
  /** Adds `headers`, and `ca`, `cert` and `key`, to options for `https.request`. It is called before each request. */
  applyToHTTPSOptions(options: object): Promise<void> | void;
}
