// kubectl is the judge: on the same files, both must reach the same server, the same way, as the same user, or both fail.
import { execFile } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createKubernetesClient } from "deploywright/kubernetes";
import { resolveKubeConfig } from "../../packages/kubernetes/src/kubeconfig/resolve.js";
import { findProgram } from "../../packages/testing/src/control-plane/programs.js";
import { createAuthority } from "../../packages/testing/src/sandbox/certificates.js";
import { startForwardProxies } from "../support/forward-proxy.js";
import { folderWith, kubeconfigOf, pluginPrinting, pluginUser } from "../support/kubeconfigs.js";
import { type Handler, type MockServer, reply, startMockServer, withDiscovery } from "../support/mock-server.js";

const authority = createAuthority();
const { ca } = authority;
const alice = authority.issue("alice");
const serving = authority.issue("server");
let secure: MockServer;
let plain: MockServer;
let fallback: MockServer;
let proxies: Awaited<ReturnType<typeof startForwardProxies>>;

const whoAsks: Handler = ({ url, socket }, response) => {
  const headers = Object.entries(response.req.headersDistinct).filter(([name]) =>
    /^(authorization|impersonate-)/.test(name),
  );
  const seen = {
    path: url.pathname,
    certificate: socket.getPeerCertificate?.().subject?.CN,
    ...Object.fromEntries(headers.map(([name, values]) => [decodeURIComponent(name), values])),
  };
  reply(response, 200, { kind: "Node", metadata: { name: "me" }, seen });
};
const portOf = ({ url }: MockServer) => Number(new URL(url).port);

beforeAll(async () => {
  const handle = withDiscovery(whoAsks);
  secure = await startMockServer(handle, { ...serving, requestCert: true, rejectUnauthorized: false });
  plain = await startMockServer(handle);
  fallback = await startMockServer((_, response) => reply(response, 400, ""));
  proxies = await startForwardProxies([secure, plain].map(portOf));
});
afterAll(async () => {
  proxies.close();
  await Promise.all([secure, plain, fallback].map((server) => server.close()));
});

type Setting = {
  files: Parameters<typeof folderWith>[0];
  variables?: (folder: string) => Record<string, string>;
  path?: string;
  context?: string;
};

const trusted = (more: object = {}) => ({ server: secure.url, "certificate-authority-data": btoa(ca), ...more });
const named = (host: string, more: object = {}) =>
  trusted({ server: `https://${host}:${portOf(secure)}`, "tls-server-name": "localhost", ...more });
const one = (cluster: object, user: object = { token: "t" }, files = {}): Setting => ({
  files: {
    "sub/config": kubeconfigOf(cluster, user),
    ...Object.fromEntries(Object.entries(files).map(([name, data]) => [`sub/${name}`, data as string])),
  },
  path: "sub/config",
});
const as = (user: object, files = {}) => one(trusted(), user, files);
const text = (config: string | Uint8Array): Setting => ({ files: { config }, path: "config" });
const listed = (files: Setting["files"], names: string[]): Setting => ({
  files,
  variables: (folder) => ({ KUBECONFIG: names.map((name) => name && join(folder, name)).join(":") }),
});
const yaml = () => `# Ours.
clusters:
- cluster: &base
    server: ${secure.url}
    insecure-skip-tls-verify: yes
  name: base
- name: c
  cluster: {<<: *base, unknown-key: 1}
contexts: [{name: main, context: {cluster: c, user: u, namespace: null}}]
current-context: main
preferences: {}
users:
- name: u
  user:
    token: t
`;
const keyPair = { "client-certificate-data": btoa(alice.cert), "client-key-data": btoa(alice.key) };
const recordsInfo = pluginPrinting(
  { token: "$1-$WORD" },
  { before: 'printf %s "$KUBERNETES_EXEC_INFO" > "$HOME/info"' },
);
const V1BETA1 = "client.authentication.k8s.io/v1beta1";

const accepted: Record<string, () => Setting> = {
  "a token": () => as({ token: "t" }),
  "a token file beside the kubeconfig": () => as({ tokenFile: "token" }, { token: " from-file\r\n" }),
  "a token and a token file": () => as({ token: "inline", tokenFile: "token" }, { token: "from-file" }),
  "a token and a token file that is missing": () => as({ token: "inline", tokenFile: "token" }),
  "a user name and password": () => as({ username: "zoë", password: "a:b" }),
  "an inline client certificate, and a token": () => as({ ...keyPair, token: "t" }),
  "certificates in files": () =>
    one(
      { server: secure.url, "certificate-authority": "../sub/ca" },
      { "client-certificate": "pki/cert", "client-key": "./key" },
      { ca, "pki/cert": alice.cert, key: alice.key },
    ),
  "base64 in lines": () => one(trusted({ "certificate-authority-data": btoa(ca).replace(/.{64}/g, "$&\n") })),
  "a bundle with comments": () =>
    one(trusted({ "certificate-authority-data": btoa(`# Old\n${createAuthority().ca}\n# New\n${ca}`) })),
  "the server's own certificate as the authority": () =>
    one(trusted({ "certificate-authority-data": btoa(serving.cert) })),
  "no verification": () => one({ server: secure.url, "insecure-skip-tls-verify": true }),
  "an address as the server's name": () => one(trusted({ "tls-server-name": "127.0.0.1" })),
  impersonation: () =>
    as({
      token: "t",
      as: "zoë",
      "as-uid": "7",
      "as-groups": ["a, b", "c"],
      "as-user-extra": { "example.com/why": ["x", "y"] },
    }),
  "plain HTTP, which gets no credentials": () => one({ server: plain.url }, { token: "t", as: "bob" }),
  "a server without a scheme": () => one({ server: `127.0.0.1:${portOf(plain)}` }),
  "a plugin with arguments, variables and cluster info": () => {
    const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "x" } }];
    const user = pluginUser({ args: ["a b"], env: [{ name: "WORD", value: "w" }], provideClusterInfo: true });
    return one(trusted({ extensions, "tls-server-name": "localhost" }), user, { plugin: recordsInfo });
  },
  "a plugin on the PATH": () => ({
    ...as(pluginUser({ command: "plugin" }), { "bin/plugin": recordsInfo }),
    variables: (folder) => ({ PATH: `${folder}/sub/bin:/usr/bin:/bin` }),
  }),
  "a v1beta1 plugin without interactiveMode": () =>
    as(pluginUser({ apiVersion: V1BETA1, interactiveMode: undefined, env: null }), {
      plugin: pluginPrinting({ token: "t" }, { apiVersion: V1BETA1 }),
    }),
  "a plugin that gives a certificate": () =>
    as(pluginUser(), { plugin: pluginPrinting({ clientCertificateData: alice.cert, clientKeyData: alice.key }) }),
  "a token beside a plugin": () => as({ ...pluginUser(), token: "own" }, { plugin: recordsInfo }),
  "a certificate beside a plugin": () => as({ ...pluginUser(), ...keyPair }, { plugin: recordsInfo }),
  "a proxy with a login": () => one(named("api.invalid", { "proxy-url": `http://me:p%40ss@${proxies.http}` })),
  "a proxy to an address": () => one(trusted({ "proxy-url": `http://${proxies.http}` })),
  "a proxy to an IPv6 address": () => one(named("[::1]", { "proxy-url": `http://${proxies.http}` })),
  "a proxy to plain HTTP": () => one({ server: plain.url, "proxy-url": `http://${proxies.http}` }),
  "a SOCKS proxy": () => one(named("api.invalid", { "proxy-url": `socks5://${proxies.socks}` })),
  "https_proxy without a scheme": () => ({
    ...one(named("api.invalid")),
    variables: () => ({ https_proxy: proxies.http, NO_PROXY: ".api.invalid,pi.invalid,api.invalid:1" }),
  }),
  "HTTPS_PROXY, which loopback ignores": () => ({
    ...one(trusted()),
    variables: () => ({ HTTPS_PROXY: proxies.http }),
  }),
  "the file in the home folder": () => ({ files: { ".kube/config": kubeconfigOf(trusted(), { token: "home" }) } }),
  "a list of files, in which the first entry wins whole": () =>
    listed(
      {
        empty: "",
        "a/config": { users: [{ name: "u", user: { tokenFile: "token" } }] },
        "a/token": "first",
        b: kubeconfigOf(trusted(), { token: "second", as: "bob" }),
        c: { "current-context": "other" },
      },
      ["missing", "empty", "", "a/config", "b", "c", "b"],
    ),
  "a path, which hides KUBECONFIG": () => ({ ...as({ token: "t" }), variables: (folder) => ({ KUBECONFIG: folder }) }),
  "another context": () => ({
    ...text(JSON.stringify({ ...kubeconfigOf(trusted(), { token: "t" }), "current-context": "gone" })),
    context: "main",
  }),
  "YAML with anchors and unknown keys": () => text(yaml()),
  "a file from Windows": () => text(Buffer.from(`\uFEFF${yaml().replaceAll("\n", "\r\n")}`, "utf16le")),
  "a second document": () => text(`${yaml()}---\ncurrent-context: other\n`),
};

const refused: Record<string, () => Setting> = {
  "a missing file": () => ({ files: {}, path: "config" }),
  "a missing context": () => ({ ...as({ token: "t" }), context: "other" }),
  "a missing cluster": () => text(yaml().replace("cluster: c,", "cluster: d,")),
  "a missing user": () => text(yaml().replace("user: u,", "user: v,")),
  "a repeated name": () => text(yaml().replace("name: base", "name: c")),
  "another kind": () => text(`${yaml()}kind: Pod\n`),
  "a number for a token": () => as({ token: 123 }),
  "a token and a password": () => as({ token: "t", username: "u", password: "p" }),
  "a missing token file": () => as({ tokenFile: "token" }),
  "an empty token file": () => as({ tokenFile: "token" }, { token: "\n" }),
  "a certificate without a key": () => as({ "client-certificate-data": btoa(alice.cert) }),
  "another certificate's key": () => as({ ...keyPair, "client-key-data": btoa(serving.key) }),
  "an authority given twice": () => one(trusted({ "certificate-authority": "ca" }), { token: "t" }, { ca }),
  "an authority that is not base64": () => one(trusted({ "certificate-authority-data": ca })),
  "an authority without verification": () => one(trusted({ "insecure-skip-tls-verify": true })),
  "another authority": () => one(trusted({ "certificate-authority-data": btoa(createAuthority().ca) })),
  "another name than the certificate's": () => one(trusted({ "tls-server-name": "other" })),
  "an address that the certificate lacks, behind a proxy": () =>
    one(trusted({ server: `https://127.0.0.2:${portOf(secure)}`, "proxy-url": `http://${proxies.http}` })),
  "groups without a user": () => as({ token: "t", "as-groups": ["a"] }),
  "a proxy of another protocol": () => one(trusted({ "proxy-url": `ftp://${proxies.http}` })),
  "a v1 plugin without interactiveMode": () => as(pluginUser({ interactiveMode: undefined }), { plugin: recordsInfo }),
  "a plugin that needs a terminal": () =>
    as(pluginUser({ interactiveMode: "Always" }), { plugin: pluginPrinting({ token: "t" }) }),
  "a plugin of another version": () =>
    as(pluginUser(), { plugin: pluginPrinting({ token: "t" }, { apiVersion: V1BETA1 }) }),
  "a plugin that gives nothing": () => as(pluginUser(), { plugin: pluginPrinting({}) }),
  "a plugin that fails": () => as(pluginUser(), { plugin: `${pluginPrinting({ token: "t" })}exit 3\n` }),
  "a provider that kubectl has dropped": () => as({ "auth-provider": { name: "gcp" } }),
};

/** What the server, the proxies and the plugin saw of kubectl, and of the client. */
async function outcomesOf({ files, variables: more, path: file, context }: Setting) {
  const folder = folderWith(files);
  const path = file && join(folder, file);
  // Without a usable context kubectl turns to KUBERNETES_MASTER, or else to port 8080.
  const variables = { HOME: folder, PATH: "/usr/bin:/bin", KUBERNETES_MASTER: fallback.url, ...more?.(folder) };
  async function observe(ask: () => Promise<any>) {
    const seen = await ask().then(
      (node) => node.seen,
      () => "refused",
    );
    const info = join(folder, "info");
    const execInfo: unknown = existsSync(info) ? JSON.parse(readFileSync(info, "utf8")) : undefined;
    rmSync(info, { force: true });
    return { seen, execInfo, proxied: [...new Set(proxies.asked.splice(0))] };
  }
  const kubectl = await observe(async () => {
    const flags = [...(path ? ["--kubeconfig", path] : []), ...(context ? ["--context", context] : [])];
    const running = promisify(execFile)(findProgram("kubectl"), [...flags, "get", "--raw", "/api/v1/nodes/me"], {
      env: variables,
    });
    running.child.stdin?.end();
    return JSON.parse((await running).stdout);
  });
  const ours = await observe(async () => {
    const surroundings = { variables, home: () => folder, serviceAccountFolder: folder };
    const client = createKubernetesClient(resolveKubeConfig({ path, context }, surroundings));
    return client.get({ apiVersion: "v1", kind: "Node", name: "me" }).finally(() => client.close());
  });
  return { kubectl, ours };
}

test.each(Object.entries(accepted))("both accept %s", async (_, setting) => {
  const { kubectl, ours } = await outcomesOf(setting());
  expect(kubectl.seen).not.toBe("refused");
  expect(ours).toEqual(kubectl);
});

test.each(Object.entries(refused))("both refuse %s", async (_, setting) => {
  const { kubectl, ours } = await outcomesOf(setting());
  expect({ kubectl: kubectl.seen, ours: ours.seen }).toEqual({ kubectl: "refused", ours: "refused" });
});
