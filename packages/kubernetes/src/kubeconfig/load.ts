import { homedir } from "node:os";
import { DeploywrightError, isObject } from "@deploywright/model";
import type { LoadedKubeConfig, LoadKubeConfigOptions } from "../connection/kube-config.js";
import { SERVICE_ACCOUNT_FOLDER } from "./pod.js";
import { resolveKubeConfig } from "./resolve.js";

/**
 * Finds a cluster and credentials as kubectl does: in `path`, else in the files of KUBECONFIG, else in ~/.kube/config.
 * If those choose no context and no `path` is given, a pod uses its service account. It never falls back to localhost.
 *
 * It reads files at once, and throws `BadRequest` with the file and key at fault. It runs an exec plugin only for the
 * first request, and again when its answer expires or is refused. Token and client certificate files are read again for
 * each request. As in kubectl, an `http://` server gets no credentials. The id-token of the old `oidc` provider is sent
 * as it is, and not refreshed.
 *
 * Load only files that you trust: a kubeconfig can run programs and send any file as a token.
 *
 * @example
 * const kubeConfig = loadKubeConfig({ context: "staging" });
 * console.log(`Writing to ${kubeConfig.namespace} on ${kubeConfig.getCurrentCluster().server}`);
 * const client = createKubernetesClient(kubeConfig);
 */
export function loadKubeConfig(options: LoadKubeConfigOptions = {}): LoadedKubeConfig {
  // A bare path would otherwise be ignored, and the default cluster written to.
  if (!isObject(options)) throw new DeploywrightError("BadRequest", "loadKubeConfig takes { path, context }.");
  const { env } = process;
  const home = (): string => env.HOME || homedir();
  return resolveKubeConfig(options, { variables: env, home, serviceAccountFolder: SERVICE_ACCOUNT_FOLDER });
}
