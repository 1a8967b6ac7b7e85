import { generateKeyPairSync, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createKubernetesClient, type KubeConfigLike } from "@deploywright/kubernetes";
import { hasReason, type ObjectInput } from "@deploywright/model";
import type { ClusterClient, FullClient } from "@deploywright/operations";
import { installDefinitions, readDefinitions } from "./crds.js";
import { apiServerFlags, controllerManagerFlags, DEFAULT_CONTROLLERS, etcdFlags, FILES } from "./flags.js";
import { kubeConfigOf, kubeconfigText } from "./kubeconfig.js";
import { findProgram, freePorts } from "./programs.js";
import { answersOk, startWaiting, type WaitFor } from "./readiness.js";
import { Supervisor } from "./supervisor.js";

const API_SERVER = "kube-apiserver";
const CONTROLLER_MANAGER = "kube-controller-manager";
const MAX_PORT_CLASHES = 3;

/** Options of {@link startControlPlane}. */
export type ControlPlaneOptions = {
  /** The folder that holds the programs. Default: KUBEBUILDER_ASSETS, then the PATH. */
  binDir?: string;
  /**
   * Also run kube-controller-manager. `true` runs deployment, replicaset, replicationcontroller, statefulset,
   * daemonset, job, garbagecollector and namespace. A list names exactly the controllers to run.
   */
  controllers?: boolean | readonly string[];
  /** CustomResourceDefinitions, or paths of files or folders of them. Their kinds are served once the start is over. */
  crds?: readonly (ObjectInput | string)[];
  /** More flags for kube-apiserver, such as `--feature-gates=...`. */
  apiServerFlags?: readonly string[];
  /** How long a start may take. Default 3 minutes. */
  timeoutMs?: number;
  /** Abandons the start. */
  signal?: AbortSignal;
};

/** A running control plane. It has no scheduler or kubelet, so pods stay Pending until a test writes their status. */
export interface ControlPlane<Client extends FullClient = FullClient> {
  /** A client with every permission. `stop()` closes it. */
  readonly client: Client;
  /** The path of a kubeconfig file, for kubectl and for client-node's `loadFromFile`. */
  readonly kubeconfig: string;
  /** The same access, in the shape that `createKubernetesClient` takes. */
  readonly kubeConfig: KubeConfigLike;
  /** The API server's URL. */
  readonly server: string;
  /** The administrator's bearer token. */
  readonly token: string;
  /** The PEM certificates that vouch for the API server. */
  readonly ca: string;
  /** The URL of the etcd behind the API server. */
  readonly etcdEndpoint: string;
  /** Access with another token, to test RBAC, or through another loopback URL, such as a proxy's. */
  kubeConfigFor(changes: { token?: string; server?: string }): KubeConfigLike;
  /** Kills kube-apiserver as a crash would. etcd keeps the data. */
  killApiServer(): Promise<void>;
  /** Kills kube-apiserver if it runs, starts it at the same URL, and waits until it is ready. */
  restartApiServer(options?: { signal?: AbortSignal }): Promise<void>;
  /** Ends every program and removes their data. */
  stop(): Promise<void>;
}

/**
 * Starts real etcd, kube-apiserver and, on request, kube-controller-manager on loopback.
 * They end with this process, even if it is killed.
 */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane<ClusterClient>> {
  const { binDir, signal } = options;
  const controllers = options.controllers === true ? DEFAULT_CONTROLLERS : options.controllers || [];
  const crds = readDefinitions(options.crds ?? []);
  const programs = { etcd: findProgram("etcd", binDir), apiServer: findProgram(API_SERVER, binDir) };
  const controllerManager = controllers.length > 0 ? findProgram(CONTROLLER_MANAGER, binDir) : undefined;

  for (let attempt = 1; ; attempt++) {
    signal?.throwIfAborted();
    const supervisor = new Supervisor();
    let plane: ControlPlane<ClusterClient> | undefined;
    try {
      const waitFor = startWaiting(supervisor, timeoutOf(options), signal);
      plane = await startServers(supervisor, programs, options, waitFor);
      // Before the controllers, since the garbage collector looks for new kinds only every 30 s.
      await installDefinitions(plane.client, crds, waitFor);
      if (controllerManager) {
        supervisor.start(CONTROLLER_MANAGER, controllerManager, controllerManagerFlags(controllers));
        await waitFor("the controllers", CONTROLLER_MANAGER, async () => hasStartedControllers(supervisor));
      }
      return plane;
    } catch (error) {
      await (plane ?? supervisor).stop();
      // Another process took a port between our look and the program's start.
      const clashed = hasReason(error, "ServiceUnavailable") && error.message.includes("address already in use");
      if (!clashed || attempt === MAX_PORT_CLASHES) throw error;
    }
  }
}

const timeoutOf = ({ timeoutMs = 180_000 }: ControlPlaneOptions): number => timeoutMs;

function hasStartedControllers({ folder }: Supervisor): boolean {
  return /caches (are synced|populated)/i.test(readFileSync(join(folder, `${CONTROLLER_MANAGER}.log`), "utf8"));
}

async function startServers(
  supervisor: Supervisor,
  programs: { etcd: string; apiServer: string },
  options: ControlPlaneOptions,
  waitFor: WaitFor,
): Promise<ControlPlane<ClusterClient>> {
  const inFolder = (file: string): string => join(supervisor.folder, file);
  const [etcdPort, peerPort, port = 0] = await freePorts(3);
  const etcdEndpoint = `http://127.0.0.1:${etcdPort}`;
  const access = { server: `https://127.0.0.1:${port}`, token: randomBytes(16).toString("hex"), ca: "" };
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFileSync(inFolder(FILES.signingKey), privateKey.export({ type: "sec1", format: "pem" }));
  writeFileSync(inFolder(FILES.tokens), `${access.token},admin,admin,system:masters\n`);

  async function startApiServer(wait: WaitFor): Promise<void> {
    const flags = [...apiServerFlags(port, etcdEndpoint), ...(options.apiServerFlags ?? [])];
    supervisor.start(API_SERVER, programs.apiServer, flags);
    await wait("the API server", API_SERVER, async () => {
      // The server makes its own certificate at its first start.
      access.ca = readFileSync(inFolder(FILES.certificate), "utf8");
      return (await answersOk(access, "/readyz")) && answersOk(access, "/api/v1/namespaces/default");
    });
  }

  // As a variable, since an etcd that lacks the setting would refuse it as a flag.
  const withoutFsync = { ETCD_UNSAFE_NO_FSYNC: "true" };
  supervisor.start("etcd", programs.etcd, etcdFlags(etcdEndpoint, `http://127.0.0.1:${peerPort}`), withoutFsync);
  await startApiServer(waitFor);
  writeFileSync(inFolder(FILES.kubeconfig), kubeconfigText(access), { mode: 0o600 });

  const kubeConfig = kubeConfigOf(access);
  const client = createKubernetesClient(kubeConfig);
  return {
    ...access,
    client,
    kubeConfig,
    kubeconfig: inFolder(FILES.kubeconfig),
    etcdEndpoint,
    kubeConfigFor: ({ token = access.token, server = access.server }) => kubeConfigOf({ ...access, token, server }),
    killApiServer: () => supervisor.kill(API_SERVER),
    async restartApiServer({ signal } = {}) {
      await supervisor.kill(API_SERVER);
      await startApiServer(startWaiting(supervisor, timeoutOf(options), signal));
    },
    async stop() {
      await client.close();
      await supervisor.stop();
    },
  };
}
