import { existsSync, readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import { DeploywrightError } from "@deploywright/model";
import type { Entry } from "./files.js";
import type { Variables } from "./proxy.js";
import type { Cluster, Refuse, User } from "./shape.js";

export const SERVICE_ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";

/** A pod's service account, as the entries of a kubeconfig; undefined outside a pod, or in one that mounts no token. */
export function podAccount(
  variables: Variables,
  folder: string,
): { cluster: Entry<Cluster>; user: Entry<User>; namespace: string | undefined } | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = variables;
  if (!host || !port || !existsSync(join(folder, "token"))) return undefined;
  const refuse: Refuse = (key, problem) => {
    throw new DeploywrightError("BadRequest", `the pod's service account in ${folder}: ${key} ${problem}.`);
  };
  const present = (name: string): string | undefined =>
    existsSync(join(folder, name)) ? join(folder, name) : undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const namespaceFile = present("namespace");
  return {
    cluster: { value: { server, "certificate-authority": present("ca.crt") }, folder, refuse },
    user: { value: { tokenFile: "token" }, folder, refuse },
    namespace: POD_NAMESPACE || (namespaceFile && readFileSync(namespaceFile, "utf8").trim()),
  };
}
