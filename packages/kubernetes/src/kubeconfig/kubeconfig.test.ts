// test/cluster/kubeconfig.test.ts holds what is read against kubectl. These are the parts that one request cannot show.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { parseAddress } from "@deploywright/transport";
import { unwrap } from "deploywright";
import { createKubernetesClient, type LoadedKubeConfig, loadKubeConfig } from "deploywright/kubernetes";
import { formatManifests } from "deploywright/yaml";
import fc from "fast-check";
import { createAuthority } from "../../../testing/src/sandbox/certificates.js";
import { eventually } from "../../../../test/support/eventually.js";
import { startForwardProxies } from "../../../../test/support/forward-proxy.js";
import { folderWith, kubeconfigOf, pluginPrinting, pluginUser } from "../../../../test/support/kubeconfigs.js";
import { reply, startMockServer, withDiscovery } from "../../../../test/support/mock-server.js";
import { proxyFromVariables } from "./proxy.js";
import { resolveKubeConfig } from "./resolve.js";

const SECRET = "hunter2hunter2";
const authority = createAuthority();
const cluster = { server: "https://127.0.0.1:1" };

function load(files: Parameters<typeof folderWith>[0], variables = {}, options = {}) {
  const folder = folderWith(files);
  const surroundings = {
    variables: { PATH: "/usr/bin:/bin", HOME: folder, KUBECONFIG: join(folder, "config"), ...variables },
    home: () => folder,
    serviceAccountFolder: join(folder, "account"),
  };
  return { folder, config: resolveKubeConfig(options, surroundings) };
}

async function applied(config: LoadedKubeConfig) {
  const options: any = { headers: {} };
  await config.applyToHTTPSOptions(options);
  return options;
}
const tokenOf = async (config: LoadedKubeConfig) => (await applied(config)).headers.authorization;
const failureOf = (work: () => unknown): Promise<any> =>
  Promise.resolve()
    .then(work)
    .then(
      () => Promise.reject(new Error("it succeeded")),
      (error) => error,
    );

test("it tells where it points, and shows no credential when logged", () => {
  const withLogins = {
    server: `https://me:${SECRET}@127.0.0.1:1/k8s/`,
    "proxy-url": `http://me:${SECRET}@127.0.0.1:2`,
  };
  const folder = folderWith({ config: kubeconfigOf(withLogins, { token: SECRET }, { namespace: "shop" }) });
  const config = loadKubeConfig({ path: join(folder, "config") });
  expect(config).toMatchObject({ context: "main", namespace: "shop" });
  expect(config.getCurrentCluster().server).toBe("https://127.0.0.1:1/k8s");
  expect(inspect(config, { depth: 9, showHidden: true })).not.toContain(SECRET);
  expect(() => loadKubeConfig(join(folder, "config") as never)).toThrow("takes { path, context }");
});

describe("in a pod", () => {
  const account = { "account/token": "pod-token\n", "account/ca.crt": authority.ca, "account/namespace": "apps\n" };
  const variables = { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "6443" };

  test("it uses the service account, and follows its token", async () => {
    const { config, folder } = load(account, variables);
    expect(config).toMatchObject({ context: undefined, namespace: "apps" });
    expect(config.getCurrentCluster().server).toBe("https://[::1]:6443");
    expect(String((await applied(config)).ca)).toBe(authority.ca);
    writeFileSync(join(folder, "account/token"), "rotated");
    expect(await tokenOf(config)).toBe("Bearer rotated");
    rmSync(join(folder, "account/token"));
    expect(await tokenOf(config)).toBe("Bearer rotated");
  });

  test("a kubeconfig comes first, and POD_NAMESPACE before the account's", () => {
    const { config } = load({ ...account, config: kubeconfigOf(cluster) }, { ...variables, POD_NAMESPACE: "own" });
    expect([config.getCurrentCluster().server, config.namespace]).toEqual([cluster.server, "own"]);
  });

  test("a file or context that was named is never replaced by the pod's cluster", () => {
    const path = join(folderWith({ config: "" }), "config");
    expect(() => load(account, variables, { path })).toThrow("current-context is not set");
    expect(() => load(account, variables, { context: "prod" })).toThrow('names "prod"');
  });

  test("outside one, and without a file, there is no cluster", () => {
    expect(() => load(account)).toThrow(/no kubeconfig .* Set KUBECONFIG/);
  });
});

test("a rotated client certificate is taken once both halves are there", async () => {
  const first = authority.issue("first");
  const second = authority.issue("second");
  const { config, folder } = load({
    ...first,
    config: kubeconfigOf(cluster, { "client-certificate": "cert", "client-key": "key" }),
  });
  writeFileSync(join(folder, "cert"), second.cert);
  expect(String((await applied(config)).cert)).toBe(first.cert);
  writeFileSync(join(folder, "key"), second.key);
  expect(String((await applied(config)).cert)).toBe(second.cert);
});

test.each(["http", "socks"] as const)("requests share one tunnel through a %s proxy", async (kind) => {
  const node = { apiVersion: "v1", kind: "Node", metadata: { name: "a" } };
  const server = await startMockServer(
    withDiscovery((_, response) => reply(response, 200, node)),
    authority.issue(),
  );
  const proxies = await startForwardProxies([Number(new URL(server.url).port)]);
  const proxyUrl = `${kind === "http" ? "http" : "socks5"}://${proxies[kind]}`;
  const { config } = load({
    config: kubeconfigOf({
      server: server.url,
      "certificate-authority-data": btoa(authority.ca),
      "proxy-url": proxyUrl,
    }),
  });
  const client = createKubernetesClient(config);
  try {
    for (let i = 0; i < 3; i++) await client.update(node);
  } finally {
    proxies.close();
    await Promise.all([client.close(), server.close()]);
  }
  expect(proxies.asked).toHaveLength(1);
});

describe("a plugin", () => {
  const counting = (more = {}) =>
    pluginPrinting({ token: "$(wc -l < $HOME/runs | xargs)", ...more }, { before: "echo >> $HOME/runs" });

  test.each([
    ["without an expiry", {}, "Bearer 1"],
    ["until it expires", { expirationTimestamp: "2999-01-01T00:00:00Z" }, "Bearer 1"],
    ["no longer", { expirationTimestamp: "2001-01-01T00:00:00Z" }, "Bearer 2"],
  ])("is run on first use, and its answer kept %s", async (_, expiry, second) => {
    const { config, folder } = load({ config: kubeconfigOf(cluster, pluginUser()), plugin: counting(expiry) });
    expect(existsSync(join(folder, "runs"))).toBe(false);
    expect([await tokenOf(config), await tokenOf(config)]).toEqual(["Bearer 1", second]);
  });

  test("is run once more when many requests are refused together", async () => {
    const node = { kind: "Node", metadata: { name: "a" } };
    const answer = withDiscovery(({ headers }, response) =>
      headers.authorization === "Bearer 1" ? reply(response, 401, "") : reply(response, 200, node),
    );
    const server = await startMockServer(answer, authority.issue());
    const trusted = { server: server.url, "certificate-authority-data": btoa(authority.ca) };
    const { config } = load({ config: kubeconfigOf(trusted, pluginUser()), plugin: counting() });
    const client = createKubernetesClient(config);
    const reads = Array.from({ length: 8 }, () => client.get({ apiVersion: "v1", kind: "Node", name: "a" }));
    await Promise.all(reads).finally(() => Promise.all([client.close(), server.close()]));
    expect(await tokenOf(config)).toBe("Bearer 2");
  });

  test("that hangs is ended when the client closes", async () => {
    const { config, folder } = load({
      config: kubeconfigOf(cluster, pluginUser()),
      plugin: "#!/bin/sh\necho $$ > $HOME/pid\nexec sleep 60",
    });
    const client = createKubernetesClient(config);
    const read = failureOf(() => client.get({ apiVersion: "v1", kind: "Node", name: "a" }));
    const pid = await eventually(() => Number(readFileSync(join(folder, "pid"), "utf8")) || false);
    await client.close();
    await read;
    await eventually(() => expect(() => process.kill(Number(pid), 0)).toThrow("ESRCH"));
  });

  test.each([
    [{ plugin: `#!/bin/sh\necho ${SECRET}` }, "(plugin) did not print JSON"],
    [{ plugin: `#!/bin/sh\necho ${SECRET}; exit 3` }, "(plugin) failed with exit code 3"],
    [{ plugin: `#!/bin/sh\nyes ${SECRET} 2>/dev/null` }, "(plugin) printed more than 1 MiB"],
    [{}, "names a program that cannot be found or run. Install it"],
  ])("that fails is named, and what it printed is not (%#)", async (files, problem) => {
    const { config, folder } = load({
      ...files,
      config: kubeconfigOf(cluster, pluginUser({ args: [SECRET], installHint: "Install\nit." })),
    });
    const error = await failureOf(() => tokenOf(config));
    expect(error.message).toBe(`kubeconfig ${folder}/config: users[0].user.exec.command ${problem}.`);
    expect(inspect(error)).not.toContain(SECRET);
  });
});

test.each([
  [
    kubeconfigOf(cluster, { tokenFile: SECRET }),
    "users[0].user.tokenFile names a file that does not exist. A relative path starts in",
  ],
  [kubeconfigOf(cluster, { token: `${SECRET}\nmore` }), "users[0].user.token holds a line break"],
  [kubeconfigOf(cluster, { "client-key-data": `${SECRET}!` }), "users[0].user.client-key-data is not base64"],
  [kubeconfigOf({ server: `https://me:${SECRET}@` }), "clusters[0].cluster.server must be an http or https URL"],
  [kubeconfigOf({ ...cluster, "proxy-url": `me:${SECRET}@proxy` }), "clusters[0].cluster.proxy-url must be"],
  [
    kubeconfigOf({ ...cluster, "certificate-authority-data": btoa(SECRET) }),
    "certificate-authority-data holds no PEM certificate",
  ],
  [
    kubeconfigOf(cluster, {}, { user: "v" }),
    'contexts[0].context.user names "v", which is not in users. There is "u".',
  ],
  [`users:\n- user:\n    token: "${SECRET}\n`, "line"],
  [`users:\n- user:\n    token: *${SECRET}\n`, "line 3"],
  [`users:\n- user:\n    token: !${SECRET} a: b\n`, "line 3"],
  [SECRET, "the file must be a map"],
])("a bad file is named with its key, and no credential (%#)", async (config, problem) => {
  const error = await failureOf(() => load({ config }));
  expect(error).toMatchObject({ reason: "BadRequest", message: expect.stringMatching(/^kubeconfig \/.*\/config: /) });
  expect(error.message).toContain(problem);
  expect(inspect(error)).not.toContain(SECRET);
});

test.each([`users:\n- user: {token: ${SECRET}}`, JSON.stringify({ token: SECRET }), btoa(SECRET.repeat(20))])(
  "a file's contents in KUBECONFIG are not echoed (%#)",
  (KUBECONFIG) => {
    expect(() => load({}, { KUBECONFIG })).toThrow(
      /^loadKubeConfig: KUBECONFIG must be a path, and not the contents of a file\.$/,
    );
  },
);

test.each([
  ["api.example.com", "", true],
  ["api.example.com", "*", false],
  ["api.example.com", "other, EXAMPLE.com", false],
  ["api.example.com", "ample.com", true],
  ["api.example.com", "*.example.com", false],
  ["example.com", ".example.com", true],
  ["example.com:6443", "example.com:6443", false],
  ["example.com:6443", "example.com:443", true],
  ["10.96.0.1", "10.96.0.0/12", false],
  ["10.96.0.1", "10.0.0.0/16,10.96.0.1/99,.1", true],
  ["[fd00::1]", "[fd00:0::1]:443", false],
  ["[fd00::1]", "fd00::/8", false],
  ["localhost", "", false],
  ["127.1.2.3", "", false],
  ["[::1]", "", false],
])("%s with no_proxy=%s goes through the proxy: %s", (host, exempt, isProxied) => {
  const variables = { HTTPS_PROXY: "proxy:3128", https_proxy: "other", HTTP_PROXY: "other", no_proxy: exempt };
  expect(proxyFromVariables(parseAddress(`https://${host}`)!, variables)).toBe(
    isProxied ? "http://proxy:3128" : undefined,
  );
});

test("a damaged file loads, or is refused by name without a credential", async () => {
  const { cert, key } = authority.issue("fuzz");
  const user = {
    token: SECRET,
    "client-certificate-data": btoa(cert),
    "client-key-data": btoa(key),
    as: "a",
    "as-user-extra": { b: ["c"] },
  };
  const whole = kubeconfigOf(
    { ...cluster, "certificate-authority-data": btoa(authority.ca), "proxy-url": `http://a:${SECRET}@127.0.0.1:2` },
    { ...user, ...pluginUser({ args: [SECRET], env: [{ name: "A", value: SECRET }] }) },
  );
  const json = JSON.stringify(whole, null, 1);
  const yaml = unwrap(formatManifests([{ ...whole, metadata: {} }]));
  const pathsIn = (value: any): string[][] =>
    typeof value === "object"
      ? Object.keys(value).flatMap((step) => [[step], ...pathsIn(value[step]).map((rest) => [step, ...rest])])
      : [];

  const withValue = fc.tuple(fc.constantFrom(...pathsIn(whole)), fc.jsonValue({ maxDepth: 2 })).map(([path, value]) => {
    const copy = JSON.parse(json);
    path.slice(0, -1).reduce((parent, step) => parent[step], copy)[path.at(-1)!] = value;
    return JSON.stringify(copy);
  });
  const noise = fc.oneof(
    fc.constantFrom(..."*&!|>\"'{}[]:,#%@\t\n\0".split("")),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const withNoise = fc
    .tuple(fc.constantFrom(json, yaml), fc.nat(), fc.nat(3), noise)
    .map(([text, place, cut, added]) => {
      const starts = [...text.matchAll(/(?<=[\s"])\S/g)].map(({ index }) => index);
      const at = starts[place % starts.length]!;
      return text.slice(0, at) + added + text.slice(at + cut);
    });

  const path = join(folderWith({}), "config");
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(fc.oneof(withValue, withNoise), async (text) => {
    writeFileSync(path, text);
    const error = await failureOf(() => load({}, {}, { path })).catch(() => undefined);
    outcomes.add(error?.reason);
    if (!error) return;
    expect(error).toMatchObject({ reason: "BadRequest", message: expect.stringContaining(path) });
    for (const credential of [SECRET.slice(3), btoa(key).slice(80, 100)])
      expect(inspect(error)).not.toContain(credential);
  });
  await fc.assert(property, { seed: 14, numRuns: Number(process.env.RUNS ?? 250) });
  expect(outcomes).toEqual(new Set([undefined, "BadRequest"]));
});
