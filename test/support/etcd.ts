import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, freePorts } from "../../packages/testing/src/control-plane/programs.js";
import { Supervisor } from "../../packages/testing/src/control-plane/supervisor.js";
import { run } from "./cluster.js";
import { eventually } from "./eventually.js";

export type Etcd = Awaited<ReturnType<typeof startEtcd>>;

/** A real etcd cluster on loopback that syncs to disk. With `tls`, it serves https and demands client certificates. */
export async function startEtcd({
  members = 1,
  flags = [] as string[],
  tls = undefined as Record<"ca" | "cert" | "key", string> | undefined,
} = {}) {
  const supervisor = new Supervisor();
  const ports = await freePorts(members * 2);
  const endpoints = ports.slice(0, members).map((port) => `${tls ? "https" : "http"}://127.0.0.1:${port}`);
  const peers = ports.slice(members).map((port) => `http://127.0.0.1:${port}`);
  for (const [name, pem] of Object.entries(tls ?? {})) writeFileSync(join(supervisor.folder, name), pem);

  /** Runs etcdctl against one member. */
  function etcdctl(args: string[], { member = 0, input = undefined as string | Uint8Array | undefined } = {}) {
    const access = [`--endpoints=${endpoints[member]}`, ...(tls ? ["--cacert=ca", "--cert=cert", "--key=key"] : [])];
    return run(findProgram("etcdctl"), [...access, ...args], { cwd: supervisor.folder, input });
  }

  function launch(member: number) {
    supervisor.start(`etcd${member}`, findProgram("etcd"), [
      `--name=m${member}`,
      `--listen-client-urls=${endpoints[member]}`,
      `--advertise-client-urls=${endpoints[member]}`,
      `--listen-peer-urls=${peers[member]}`,
      `--initial-advertise-peer-urls=${peers[member]}`,
      `--initial-cluster=${peers.map((peer, index) => `m${index}=${peer}`).join(",")}`,
      ...(tls ? ["--client-cert-auth", "--trusted-ca-file=ca", "--cert-file=cert", "--key-file=key"] : []),
      ...flags,
    ]);
  }

  const ready = (member: number) => eventually(() => etcdctl(["endpoint", "health"], { member }), { intervalMs: 200 });
  endpoints.forEach((_, member) => launch(member));
  await Promise.all(endpoints.map((_, member) => ready(member)));
  return {
    endpoints,
    etcdctl,
    kill: (member = 0) => supervisor.kill(`etcd${member}`),
    async restart(member = 0) {
      launch(member);
      await ready(member);
    },
    stop: () => supervisor.stop(),
  };
}
