import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { dirname, join } from "node:path";
import type { FullClient } from "deploywright";
import { createKubernetesClient } from "deploywright/kubernetes";
import { createAuthority } from "../../../packages/testing/src/sandbox/certificates.js";
import { outcomeOf, report, type Scenario } from "./observe.js";

type Context = Parameters<Scenario>[0];

const base64 = (text: string) => Buffer.from(text).toString("base64");

function write({ input }: Context, name: string, text: string): string {
  const file = join(dirname(input.kubeconfig), name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}

function clientAs({ k8s, input }: Context, user: object, cluster = {}): FullClient {
  const kubeConfig = new k8s.KubeConfig();
  kubeConfig.loadFromClusterAndUser(
    { name: "c", server: input.server, caData: base64(input.ca), ...cluster },
    { name: "u", ...user },
  );
  return createKubernetesClient(kubeConfig);
}

async function whoIs(client: FullClient): Promise<string> {
  const review: any = await client.create({ apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" });
  return review.status.userInfo.username;
}

/** A plugin that prints this status, and notes each of its runs in a file. */
function plugin(context: Context, status: object) {
  const runs = write(context, "plugin-runs", "");
  const output = JSON.stringify({
    kind: "ExecCredential",
    status: { ...status, expirationTimestamp: "2999-01-01T00:00:00Z" },
  });
  const script = "fs.appendFileSync(process.argv[1], 'x'); console.log(process.argv[2])";
  return {
    exec: { command: process.execPath, args: ["-e", script, runs, output] },
    runs: () => readFileSync(runs).length,
  };
}

void report({
  async token({ k8s, input }) {
    const kubeConfig = new k8s.KubeConfig();
    kubeConfig.loadFromFile(input.kubeconfig);
    return whoIs(createKubernetesClient(kubeConfig));
  },
  wrongToken: (context) => whoIs(clientAs(context, { token: "wrong" })),
  impersonation: (context) => whoIs(clientAs(context, { token: context.input.token, impersonateUser: "carol" })),
  async rotatedCertificate(context) {
    const save = ({ cert, key }: any) => ({
      certFile: write(context, "user.crt", cert),
      keyFile: write(context, "user.key", key),
    });
    const client = clientAs(context, save(context.input.alice));
    const before = await whoIs(client);
    save(context.input.bob);
    return [before, await whoIs(client)];
  },
  async execToken(context) {
    const { exec, runs } = plugin(context, { token: context.input.token });
    const client = clientAs(context, { exec });
    const users = await Promise.all(Array.from({ length: 8 }, () => whoIs(client)));
    return { users: [...new Set(users)], runs: runs() };
  },
  execCertificate(context) {
    const { cert, key } = context.input.alice;
    return whoIs(
      clientAs(context, { exec: plugin(context, { clientCertificateData: cert, clientKeyData: key }).exec }),
    );
  },
  async brokenExec(context) {
    const running = (script: string) =>
      outcomeOf(whoIs(clientAs(context, { exec: { command: process.execPath, args: ["-e", script] } })));
    return [await running("console.error('please log in'); process.exit(1)"), await running("console.log('hunter2')")];
  },
  async inCluster(context) {
    const { k8s, input } = context;
    const folder = "pod/var/run/secrets/kubernetes.io/serviceaccount";
    write(context, `${folder}/ca.crt`, input.ca);
    write(context, `${folder}/token`, `${input.robotToken}\n`);
    Object.assign(process.env, {
      KUBERNETES_SERVICE_HOST: "127.0.0.1",
      KUBERNETES_SERVICE_PORT: new URL(input.server).port,
    });
    const kubeConfig = new k8s.KubeConfig();
    kubeConfig.loadFromCluster(join(dirname(input.kubeconfig), "pod"));
    const client = createKubernetesClient(kubeConfig);
    const before = await whoIs(client);
    write(context, `${folder}/token`, input.token);
    // client-node reads the file again once it is a minute old.
    kubeConfig.authenticators.find((each: any) => each.lastRead).lastRead = new Date(0);
    return [before, await whoIs(client)];
  },
  untrustedServer: (context) =>
    whoIs(clientAs(context, { token: context.input.token }, { caData: base64(createAuthority().ca) })),
  skipVerify: (context) =>
    whoIs(clientAs(context, { token: context.input.token }, { caData: undefined, skipTLSVerify: true })),
  wrongServerName: (context) =>
    whoIs(clientAs(context, { token: context.input.token }, { tlsServerName: "other.invalid" })),
  async proxy(context) {
    let tunnels = 0;
    const proxy = createServer().on("connect", (_, socket) => {
      tunnels++;
      const server = connect(Number(new URL(context.input.server).port), "127.0.0.1");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket
        .on("error", () => {})
        .pipe(server.on("error", () => {}))
        .pipe(socket);
    });
    await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
    const proxyUrl = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    return {
      user: await whoIs(clientAs(context, { token: context.input.token }, { proxyUrl })),
      tunnelled: tunnels > 0,
    };
  },
});
