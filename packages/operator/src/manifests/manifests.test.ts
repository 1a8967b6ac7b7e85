import { expect, test } from "@jest/globals";
import { validate } from "deploywright";
import { defineController, defineKind, defineOperator } from "deploywright/operator";
import { z } from "zod";

const names = { group: "example.com", version: "v1", spec: z.object({}) };
const Site = defineKind({ ...names, kind: "Site" });
const install = { namespace: "system", image: "sites:1" };
const operatorOf = (definition, options = {}) =>
  defineOperator({
    name: "sites",
    controllers: [defineController({ for: Site, reconcile() {}, ...definition })],
    ...options,
  });
const grants = (objects) =>
  objects.flatMap(({ metadata, rules = [] }) =>
    rules.map(({ resources, verbs }: any) => `${metadata.namespace ?? "*"} ${resources}: ${verbs.join(" ")}`),
  );
const LEASES = ["system leases: create", "system leases: get update"];

test("a plain operator has no webhook parts, and reads but does not write its resources", () => {
  const objects = operatorOf({}).manifests(install);
  expect(objects.map(({ kind }) => kind)).toEqual([
    "CustomResourceDefinition",
    "ServiceAccount",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
    "Deployment",
  ]);
  expect(grants(objects)).toEqual([
    "* sites: get list watch",
    "* sites/status: update",
    "* events: get create update",
    ...LEASES,
  ]);
  expect(objects.flatMap((object) => validate(object))).toEqual([]);
});

test("with namespaces, only what has none is granted across the cluster", () => {
  const objects = operatorOf({
    finalize() {},
    owns: [{ apiVersion: "networking.k8s.io/v1", kind: "Ingress" }],
    watches: [
      { query: { apiVersion: "v1", kind: "Node" } },
      { query: { apiVersion: "v1", kind: "Secret", namespace: "vault" } },
    ],
    permissions: [
      { apiGroups: [""], resources: ["pods", "persistentvolumes"], verbs: ["delete"] },
      { apiGroups: ["storage.k8s.io"], resources: ["storageclasses"], verbs: ["get"] },
    ],
  }).manifests({ ...install, namespaces: ["a"] });
  expect(grants(objects)).toEqual([
    "a sites: get list watch update",
    "a sites/status: update",
    "a sites/finalizers: update",
    "a ingresses: get list watch create update delete",
    "a events: get create update",
    "a pods: delete",
    "* nodes: get list watch",
    "* persistentvolumes: delete",
    "* storageclasses: get",
    "vault secrets: get list watch",
    ...LEASES,
  ]);
  expect(objects.at(-1).spec.template.spec.containers[0].args).toEqual(["--namespace=a"]);
});

test("children are granted only where their owners are, and a stated finalizer can be released", () => {
  const owns = [{ apiVersion: "v1", kind: "Secret" }];
  const operator = operatorOf({ for: { ...Site, namespace: "a" }, owns, finalizer: "example.com/old" });
  expect(grants(operator.manifests(install))).toEqual([
    "a sites: get list watch update",
    "a sites/status: update",
    "a sites/finalizers: update",
    "a secrets: get list watch create update delete",
    "a events: get create update",
    ...LEASES,
  ]);
});

test("webhooks bring a Service and a certificate that agree with the pods and the configurations", () => {
  const older = { spec: z.object({}), up: () => ({}), down: () => ({}) };
  const Checked = defineKind({ ...names, kind: "Checked", validate() {}, mutate() {}, versions: { v1beta1: older } });
  const objects = operatorOf({}, { kinds: [Checked] }).manifests(install);
  const find = (kind) => objects.findLast((object) => object.kind === kind);
  const { template } = find("Deployment").spec;
  const service = { namespace: "system", name: find("Service").metadata.name };
  expect(template.metadata.labels).toMatchObject(find("Service").spec.selector);
  expect(find("Certificate").spec).toMatchObject({
    secretName: template.spec.volumes[0].secret.secretName,
    dnsNames: [`${service.name}.system.svc`],
  });
  for (const kind of ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "CustomResourceDefinition"]) {
    const { metadata, webhooks, spec } = find(kind);
    expect(metadata.annotations).toEqual({
      "cert-manager.io/inject-ca-from": `system/${find("Certificate").metadata.name}`,
    });
    expect((webhooks?.[0] ?? spec.conversion.webhook).clientConfig.service).toMatchObject(service);
  }
  expect(objects.flatMap((object) => validate(object))).toEqual([]);
});

test("two installations share nothing but the CRDs, and each binding names its own role", () => {
  const Checked = defineKind({ ...names, kind: "Checked", validate() {}, mutate() {} });
  const watches = [
    { query: { apiVersion: "v1", kind: "Node" } },
    { query: { apiVersion: "v1", kind: "Secret", namespace: "blue" } },
  ];
  const operator = operatorOf({ watches }, { kinds: [Checked] });
  const [blue, green] = ["blue", "green"].map((namespace) =>
    operator.manifests({ ...install, namespace, namespaces: [namespace] }),
  );
  const keyOf = ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`;
  const shared = green.filter((object) => blue.map(keyOf).includes(keyOf(object)));
  expect(shared.map(({ kind }) => kind)).toEqual(["CustomResourceDefinition", "CustomResourceDefinition"]);
  for (const { roleRef, metadata } of green.filter(({ kind }) => kind.endsWith("Binding")))
    expect(green.map(keyOf)).toContain(keyOf({ kind: roleRef.kind, metadata: { ...metadata, name: roleRef.name } }));
  expect(green.flatMap((object) => validate(object))).toEqual([]);
});

test.each([
  [/name must be/, () => operatorOf({}, { name: "Sites" })],
  [/one or more names/, () => operatorOf({}, { namespaces: [] })],
  [/two named "site"/, () => operatorOf({}, { controllers: [1, 2].map(() => ({ for: Site, reconcile() {} })) })],
  [/two definitions of sites/, () => operatorOf({}, { kinds: [defineKind({ ...names, kind: "Site" })] })],
  [/owns\[0\] must be/, () => operatorOf({ owns: ["Secret"] })],
  [/image is required/, () => operatorOf({}).manifests({ namespace: "system" })],
])("refuses: %s", (message, define) => {
  expect(define).toThrow(message);
});
