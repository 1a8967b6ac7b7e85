// In a file of its own, so that users' compilers need no types for Node to read it.

/** What the client needs of a kubeconfig. `loadKubeConfig` gives one, and @kubernetes/client-node's `KubeConfig` is one. */
export interface KubeConfigLike {
  /** The server to talk to, and the proxy to reach it through. Nothing, if no cluster is chosen. */
  getCurrentCluster(): { readonly server: string; readonly proxyUrl?: string | undefined } | null | undefined;
  /** Adds `headers`, and `ca`, `cert` and `key`, to options for `https.request`. It is called before each request. */
  applyToHTTPSOptions(options: object): Promise<void> | void;
  /** Told that the server answered 401 to what was applied to these options, before it is asked again. */
  onUnauthorized?(options: object): void;
}

/** Options of `loadKubeConfig`. */
export type LoadKubeConfigOptions = {
  /** The one file to read, as kubectl's `--kubeconfig`. It must exist. */
  path?: string | undefined;
  /** The context to use in place of `current-context`, as kubectl's `--context`. */
  context?: string | undefined;
};

/** A cluster and the credentials for it. It is safe to log: no property holds a credential. */
export interface LoadedKubeConfig extends KubeConfigLike {
  /** The name of the context; undefined for a pod's service account. */
  readonly context: string | undefined;
  /** The context's namespace, else the pod's, else `default`. A client does not apply it to your objects. */
  readonly namespace: string;
  /** There is always one. `server` holds no credential, but `proxyUrl` may. */
  getCurrentCluster(): { readonly server: string; readonly proxyUrl?: string | undefined };
}
