// What platforms, injectors and admission add to the built-in kinds.
import { expect, test } from "@jest/globals";
import { type PlanOptions, reconcile, refOf } from "deploywright";
import { createMemoryClient } from "deploywright/memory";

const objectOf = (apiVersion: string, kind: string, body: object, name = "a"): any => ({
  apiVersion,
  kind,
  metadata: { namespace: "shop", name },
  ...body,
});

/** Applies `first`, lets another writer edit it, and gives a function that applies more and checks that it is then quiet. */
async function afterEdit(first: any, edit: (live: any) => unknown, status?: object) {
  const client = createMemoryClient();
  let live: any = (await reconcile(client, first)).object;
  if (status) live = await client.updateStatus({ ...live, status });
  edit(live);
  await client.update(live, { fieldManager: "platform" });
  return async (desired: any, options?: PlanOptions): Promise<any> => {
    const { overridden } = await reconcile(client, desired, options);
    expect((await reconcile(client, desired, options)).action).toBe("none");
    return { ...(await client.get(refOf(live))), overridden };
  };
}

const hooksWith = (hook: object) =>
  objectOf("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", {
    webhooks: [
      {
        name: "a.example.com",
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        clientConfig: { url: "https://127.0.0.1:1" },
        ...hook,
      },
    ],
  });

test("a platform's pull secret stays while ours come and go", async () => {
  const account = (...names: string[]) =>
    objectOf("v1", "ServiceAccount", { imagePullSecrets: names.map((name) => ({ name })) });
  const apply = await afterEdit(account("a"), (live) => live.imagePullSecrets.push({ name: "theirs" }));
  expect((await apply(account("a", "b"))).imagePullSecrets).toHaveLength(3);
  expect((await apply(account())).imagePullSecrets).toEqual([{ name: "theirs" }]);
});

test("so does its term in a webhook's selector", async () => {
  const term = (key: string) => ({ key, operator: "Exists" });
  const selecting = (key: string) => hooksWith({ namespaceSelector: { matchExpressions: [term(key)] } });
  const apply = await afterEdit(selecting("a"), (live) =>
    live.webhooks[0].namespaceSelector.matchExpressions.push(term("theirs")),
  );
  const { matchExpressions } = (await apply(selecting("b"))).webhooks[0].namespaceSelector;
  expect(matchExpressions.map(({ key }: any) => key).sort()).toEqual(["b", "theirs"]);
});

const SERVICE = { namespace: "shop", name: "a" };
const BUNDLE_HOLDERS: [string, (caBundle: unknown) => any, (object: any) => any][] = [
  [
    "webhook",
    (caBundle) => hooksWith({ clientConfig: { service: SERVICE, caBundle } }),
    (object) => object.webhooks[0].clientConfig,
  ],
  [
    "APIService",
    (caBundle) =>
      objectOf(
        "apiregistration.k8s.io/v1",
        "APIService",
        {
          spec: {
            group: "example.com",
            version: "v1",
            groupPriorityMinimum: 1,
            versionPriority: 1,
            service: SERVICE,
            caBundle,
          },
        },
        "v1.example.com",
      ),
    (object) => object.spec,
  ],
  [
    "conversion webhook",
    (caBundle) =>
      objectOf(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        {
          spec: {
            group: "example.com",
            scope: "Cluster",
            names: { kind: "A", plural: "as" },
            versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
            conversion: {
              strategy: "Webhook",
              webhook: { conversionReviewVersions: ["v1"], clientConfig: { service: SERVICE, caBundle } },
            },
          },
        },
        "as.example.com",
      ),
    (object) => object.spec.conversion.webhook.clientConfig,
  ],
];

test.each(BUNDLE_HOLDERS)(
  "a placeholder leaves the injected caBundle of a %s, and a real one wins",
  async (_, declare, holderIn) => {
    for (const placeholder of ["", null, "Cg=="]) {
      const apply = await afterEdit(declare(placeholder), (live) => (holderIn(live).caBundle = btoa("injected")));
      expect(holderIn(await apply(declare(placeholder))).caBundle).toBe(btoa("injected"));
      expect(holderIn(await apply(declare(btoa("ours")))).caBundle).toBe(btoa("ours"));
    }
  },
);

test("a claim that someone has grown keeps its size, and a smaller one that is newly asked for is refused", async () => {
  const claim = (storage: string) =>
    objectOf("v1", "PersistentVolumeClaim", {
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
    });
  const apply = await afterEdit(claim("2Gi"), (live) => (live.spec.resources.requests.storage = "3Gi"), {
    phase: "Bound",
  });
  expect(await apply(claim("2Gi"))).toMatchObject({
    spec: claim("3Gi").spec,
    overridden: ["spec.resources.requests.storage"],
  });
  await expect(apply(claim("1Gi"))).rejects.toMatchObject({ reason: "Immutable" });
});

test.each(["shared", "exclusive"] as const)(
  "a pod's image can change in %s mode, past what admission added",
  async (mode) => {
    const pod = (image: string, more?: object) =>
      objectOf("v1", "Pod", { spec: { containers: [{ name: "app", image, ...more }] } });
    const apply = await afterEdit(pod("web:1"), () => {});
    expect((await apply(pod("web:latest"), { mode })).spec).toMatchObject({
      containers: [{ image: "web:latest", imagePullPolicy: "IfNotPresent" }],
      priority: 0,
    });
    await expect(apply(pod("web:latest", { args: ["a"] }), { mode })).rejects.toMatchObject({ reason: "Immutable" });
  },
);

test("a volume stays bound to its claim", async () => {
  const volume = objectOf("v1", "PersistentVolume", {
    spec: { accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" }, hostPath: { path: "/a" }, claimRef: SERVICE },
  });
  const apply = await afterEdit(volume, (live) => (live.spec.claimRef.uid = "u"));
  expect((await apply(volume)).spec.claimRef.uid).toBe("u");
});
