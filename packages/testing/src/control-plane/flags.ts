/** What `controllers: true` runs: the workload controllers, and those that finish deletions. */
export const DEFAULT_CONTROLLERS = [
  "deployment",
  "replicaset",
  "replicationcontroller",
  "statefulset",
  "daemonset",
  "job",
  "garbagecollector",
  "namespace",
];

// Paths are relative to the folder that the programs run in.
export const FILES = {
  tokens: "tokens.csv",
  signingKey: "service-accounts.key",
  certificate: "certs/apiserver.crt",
  kubeconfig: "kubeconfig",
};

export function etcdFlags(clientUrl: string, peerUrl: string): string[] {
  return [
    "--data-dir=etcd",
    `--listen-client-urls=${clientUrl}`,
    `--advertise-client-urls=${clientUrl}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
    // A lone member waits out one election at start.
    "--heartbeat-interval=20",
    "--election-timeout=200",
  ];
}

export function apiServerFlags(port: number, etcdUrl: string): string[] {
  return [
    `--etcd-servers=${etcdUrl}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    `--secure-port=${port}`,
    "--endpoint-reconciler-type=none",
    "--cert-dir=certs",
    `--token-auth-file=${FILES.tokens}`,
    "--authorization-mode=RBAC",
    `--service-account-key-file=${FILES.signingKey}`,
    `--service-account-signing-key-file=${FILES.signingKey}`,
    "--service-account-issuer=https://127.0.0.1",
    "--service-cluster-ip-range=10.96.0.0/16",
    // Nothing creates the default ServiceAccount that this plugin would demand of each pod.
    "--disable-admission-plugins=ServiceAccount",
    "--allow-privileged",
  ];
}

export function controllerManagerFlags(controllers: readonly string[]): string[] {
  return [
    `--kubeconfig=${FILES.kubeconfig}`,
    `--controllers=${controllers.join(",")}`,
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=500",
    "--kube-api-burst=1000",
  ];
}
