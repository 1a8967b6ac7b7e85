import { getIn, hasReason, type KubeObject } from "@deploywright/model";
import { assertEqual, assertRefused, assertThat, type Clause, type Trial, withMetadata } from "./trial.js";

const SERVICES_TO_TRY = 5;

type ServiceSpec = { clusterIP?: string; ports: { port: number; nodePort?: number }[] };

const service = (t: Trial, name: string, spec: object = {}): KubeObject =>
  t.object("v1", "Service", name, { spec: { type: "NodePort", ports: [{ port: 80 }], ...spec } });

function allocationsOf(object: KubeObject): { clusterIP?: string; nodePort?: number } {
  const { clusterIP, ports } = object.spec as ServiceSpec;
  return { clusterIP, nodePort: ports[0]?.nodePort };
}

export const SERVER_CLAUSES: readonly Clause[] = [
  {
    name: "defaults are filled in, and unknown fields dropped",
    needs: ["serverRules"],
    async check(t) {
      const created = await t.create(t.deployment("a", { unheardOf: 1 }));
      const paths = ["strategy.type", "template.spec.restartPolicy", "unheardOf"];
      const values = paths.map((path) => getIn(created.spec, path.split(".")) ?? null);
      assertEqual(values, ["RollingUpdate", "Always", null], paths.join(", "));
    },
  },
  {
    name: "a wrong type is a BadRequest, and a wrong value is Invalid and names its field",
    needs: ["serverRules"],
    async check(t) {
      await assertRefused(t.create(t.deployment("a", { replicas: "one" })), "BadRequest", "a string for a number");
      const error = await assertRefused(t.create(t.deployment("a", { replicas: -1 })), "Invalid", "a negative count");
      assertEqual([error.code, error.field], [422, "spec.replicas"], "the error");
      assertEqual(await t.get(t.deployment("a")), undefined, "the refused object");
    },
  },
  {
    name: "an immutable field cannot change",
    needs: ["serverRules"],
    async check(t) {
      const created = await t.create({ ...t.configMap("a"), immutable: true });
      const error = await assertRefused(t.update({ ...created, data: { key: "2" } }), "Invalid", "the update");
      assertEqual(error.field, "data", "the field at fault");
    },
  },
  {
    name: "an oversized object is refused",
    needs: ["serverRules"],
    async check(t) {
      const object = { ...t.configMap("a"), data: { key: "x".repeat(4.5 * 2 ** 20) } };
      await assertRefused(t.create(object), "RequestEntityTooLarge", "the create");
    },
  },
  {
    name: "an update that changes nothing keeps the resourceVersion",
    needs: ["serverRules", "versions"],
    async check(t) {
      const created = await t.create(t.configMap("a"));
      assertEqual(await t.update(created), created, "after writing the object back");
      assertEqual(await t.update(t.configMap("a")), created, "after writing the manifest again");
    },
  },
  {
    name: "generation rises with the spec, and not with labels",
    needs: ["serverRules"],
    async check(t) {
      const manifest = t.object("networking.k8s.io/v1", "NetworkPolicy", "a", {
        spec: { podSelector: { matchLabels: t.labels() } },
      });
      const created = await t.create(manifest);
      const labelled = await t.update(withMetadata(created, { labels: t.labels({ tier: "web" }) }));
      const changed = await t.update({
        ...labelled,
        spec: { podSelector: { matchLabels: t.labels({ tier: "web" }) } },
      });
      assertEqual(
        [created, labelled, changed].map(({ metadata }) => metadata.generation),
        [1, 1, 2],
        "the generations",
      );
    },
  },
  {
    name: "generateName gives each object a name of its own",
    needs: ["serverRules"],
    async check(t) {
      const manifest = t.configMap("", { name: undefined, generateName: `${t.id}-` });
      const a = t.nameOf(await t.create(manifest));
      const b = t.nameOf(await t.create(manifest));
      assertThat(a !== b && /^[a-z0-9]{5}$/.test(a), `expected two suffixes of 5 characters, got "${a}" and "${b}"`);
    },
  },
  {
    name: "a Service's address and node port are its own, and outlast an update that omits them",
    needs: ["serverRules"],
    async check(t) {
      const created = await Promise.all(["a", "b", "c", "d"].map((name) => t.create(service(t, name))));
      const allocations = created.map(allocationsOf);
      assertEqual(new Set(allocations.flatMap(Object.values)).size, 8, "the number of different allocations");
      const { clusterIP, nodePort } = allocations[0]!;
      assertEqual(
        allocationsOf(await t.update(service(t, "a", { selector: { app: "a" } }))),
        { clusterIP, nodePort },
        "after the update",
      );
      await assertRefused(t.create(service(t, "e", { clusterIP })), "Invalid", "a taken address");
      await assertRefused(
        t.create(service(t, "e", { ports: [{ port: 80, nodePort }] })),
        "Invalid",
        "a taken node port",
      );
    },
  },
  {
    name: "deleting a Service frees its address and node port",
    needs: ["serverRules", "delete"],
    async check(t) {
      for (let attempt = 1; ; attempt++) {
        const first = await t.create(service(t, `a${attempt}`));
        const { clusterIP, nodePort } = allocationsOf(first);
        await t.delete(first);
        try {
          const second = await t.create(service(t, "b", { clusterIP, ports: [{ port: 80, nodePort }] }));
          return assertEqual(allocationsOf(second), { clusterIP, nodePort }, "the allocations");
        } catch (error) {
          // A server's repair loop, if it still sees the deleted Service, takes its address again for a while.
          const isAddressTaken = hasReason(error, "Invalid") && error.field?.startsWith("spec.clusterIP");
          if (!isAddressTaken || attempt === SERVICES_TO_TRY) throw error;
        }
      }
    },
  },
  {
    name: "managedFields gives each field to whoever last changed it",
    needs: ["managedFields"],
    async check(t) {
      const created = await t.create(
        { ...t.configMap("a"), data: { kept: "1", changed: "1", removed: "1" } },
        { fieldManager: "first" },
      );
      const edited = {
        ...withMetadata(created, { managedFields: undefined }),
        data: { kept: "1", changed: "2", added: "2" },
      };
      const { managedFields = [] } = (await t.update(edited, { fieldManager: "second" })).metadata;
      assertEqual(
        Object.fromEntries(managedFields.map(({ manager, fieldsV1 }) => [manager, getIn(fieldsV1, ["f:data"])])),
        { first: { ".": {}, "f:kept": {} }, second: { "f:added": {}, "f:changed": {} } },
        "the owners of data",
      );
    },
  },
];
