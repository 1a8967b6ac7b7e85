// A user's program that declares objects, run first with a release and then with today's package.
// It uses nothing that 0.1.0 lacks. Arguments: the project whose package to load, and a file with { host, objects }.
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");

const load = createRequire(`${process.argv[2]}/`);
const { host, objects, shrink } = JSON.parse(readFileSync(process.argv[3], "utf8"));
const { createRegistry, reconcile, reconcileAll } = load("deploywright");

function connect() {
  if (host.endpoints) return load("deploywright/etcd").createEtcdClient({ endpoints: host.endpoints });
  const kubeConfig = new (load("@kubernetes/client-node").KubeConfig)();
  kubeConfig.loadFromFile(host.kubeconfig);
  return load("deploywright/kubernetes").createKubernetesClient(kubeConfig);
}

const metadata = (name) => ({ namespace: "default", name });
const configMap = (name, data) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: metadata(name), data });
const secret = { apiVersion: "v1", kind: "Secret", metadata: metadata("token"), stringData: { token: "é" } };

function deployment(name) {
  const labels = { app: name };
  const envFrom = [{ configMapRef: { name: "settings" } }, { secretRef: { name: "token" } }];
  const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: "web:1", envFrom }] } };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: metadata(name),
    spec: { selector: { matchLabels: labels }, template },
  };
}

async function declare(client) {
  const reports = [];
  const apply = async (object, options) => reports.push(await reconcile(client, object, options));
  for (const object of [configMap("settings", { mode: "fast" }), secret, ...objects]) await apply(object);
  await apply(deployment("auto"), { rolloutTriggers: "auto" });
  const named = [
    { name: "token", secretName: "token" },
    { name: "settings", configMapName: "settings" },
  ];
  await apply(deployment("named"), { rolloutTriggers: named, fieldManager: "someone" });

  const members = [deployment("member"), configMap("kept", { a: "1" }), { ...secret, metadata: metadata("dropped") }];
  const set = await reconcileAll(client, shrink ? members.slice(0, 2) : members, {
    set: "shop",
    namespace: "default",
    prune: true,
  });
  const trimmed = await reconcile(client, configMap("trimmed", shrink ? { a: "1" } : { a: "1", b: "2" }));
  const configs = host.endpoints ? (await createRegistry(client).deploymentConfigs.list({})).items : [];
  return {
    written: reports
      .filter(({ action }) => action !== "none")
      .map(({ object }) => `${object.kind} ${object.metadata.name}`),
    rolled: reports.filter(({ rollout }) => rollout).length,
    setIsOk: set.ok,
    pruned: set.pruned.map(({ ref }) => ref.name),
    trimmed: trimmed.object.data,
    configs,
  };
}

async function main() {
  const client = connect();
  let writes = 0;
  const counted =
    (verb) =>
    (...args) => (writes++, client[verb](...args));
  const result = await declare({
    ...client,
    create: counted("create"),
    update: counted("update"),
    delete: counted("delete"),
  });
  const stored = [];
  for (const { apiVersion, kind, metadata } of objects)
    stored.push(await client.get({ apiVersion, kind, ...metadata }));
  console.log(JSON.stringify({ ...result, writes, stored }));
  await client.close();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
