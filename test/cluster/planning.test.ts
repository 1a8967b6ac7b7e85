import { reconcile, refOf } from "deploywright";
import { startControlPlane } from "deploywright/testing";
import { kubectl } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { converge, editAs, expectQuiet } from "../support/laws.js";
import { appOf, deploymentOf, envOf, freshName, namesOf, objectOf } from "../support/objects.js";
import { describeAdmission } from "../support/scenarios/admission.js";
import { describeKinds } from "../support/scenarios/kinds.js";
import { expectGoodNeighbour } from "../support/scenarios/neighbours.js";
import { describeOwnership } from "../support/scenarios/ownership.js";
import { describeServerWord } from "../support/scenarios/server-word.js";
import { describeTakeOver } from "../support/scenarios/take-over.js";
import { startWebhook } from "../support/webhook.js";
import { WIDGETS } from "../support/widgets.js";

const host: any = {};
let plane, webhook;
beforeAll(async () => {
  plane = await startControlPlane({ controllers: true, crds: [WIDGETS] });
  webhook = await startWebhook(
    plane,
    ["deployments", "jobs", "secrets"],
    (object) => object.metadata.name.startsWith("web-") && host.mutate?.(object),
  );
  host.client = plane.client;
});
afterAll(async () => {
  await webhook?.stop();
  await plane?.stop();
});

describeOwnership(host);
describeAdmission(host);
describeKinds(host);
describeServerWord(host);
describeTakeOver(host);

test.each([1, 2, 3, 4, 5, 6])("a good neighbour through random interleavings, seed %d", (seed) =>
  expectGoodNeighbour(host.client, seed),
);

describe("beside kubectl", () => {
  let name: string;
  beforeEach(() => (name = freshName()));
  const web = (parts?: object) => deploymentOf(name, parts);
  const run = (command: string, ...args: string[]) =>
    kubectl(plane, [...command.split(" "), `deployment/${name}`, ...args]);
  const live = () => plane.client.get(refOf(web()));
  const revision = (expected: number) =>
    eventually(async () => {
      const { metadata, status } = await live();
      return (
        metadata.annotations["deployment.kubernetes.io/revision"] === String(expected) &&
        status.observedGeneration === metadata.generation
      );
    });

  test.each(["shared", "exclusive"])("scale and rollout restart are left alone in %s mode", async (mode) => {
    await converge(host.client, web(), { mode });
    await run("scale", "--replicas=3");
    await run("rollout restart");
    await revision(2);
    expect((await expectQuiet(host.client, web(), { mode })).object.spec.replicas).toBe(3);
  });

  test("a declared count undoes a scale, and set image is undone", async () => {
    await converge(host.client, web({ spec: { replicas: 2 } }));
    await run("scale", "--replicas=3");
    await run("set image", "app=bad:1");
    const { object } = await converge(host.client, web({ spec: { replicas: 2 } }));
    expect([object.spec.replicas, appOf(object).image]).toEqual([2, "web:1"]);
  });

  describe("after rollout undo has restored an old record", () => {
    const [first, second] = [
      { container: { ...envOf("OLD"), image: "web" } },
      { container: envOf("NEW"), spec: { minReadySeconds: 5 } },
    ];
    async function applyBothAndUndo() {
      const specs: unknown[] = [];
      for (const parts of [first, second]) {
        specs.push((await converge(host.client, web(parts))).object.spec);
        await revision(specs.length);
      }
      await run("rollout undo");
      await revision(3);
      expect(namesOf(appOf(await live()).env)).toEqual(["OLD"]);
      return specs;
    }

    test("the newer manifest is restored whole", async () => {
      const specs = await applyBothAndUndo();
      expect((await converge(host.client, web(second))).object.spec).toEqual(specs[1]);
    });

    test("the older manifest removes what only managedFields remembers", async () => {
      const specs = await applyBothAndUndo();
      expect((await converge(host.client, web(first))).object.spec).toEqual(specs[0]);
    });
  });

  test("after replace has wiped the record, what was ours is still removed", async () => {
    await converge(host.client, web({ container: envOf("A", "B") }));
    // kubectl does not retry when the controller writes status between its read and its write.
    await eventually(() => kubectl(plane, ["replace", "-f", "-"], web({ container: envOf("A", "B", "THEIRS") })));
    expect(namesOf(appOf((await converge(host.client, web({ container: envOf("A") }))).object).env)).toEqual([
      "A",
      "THEIRS",
    ]);
  });

  test("what someone applies server-side stays when we drop it", async () => {
    await converge(host.client, web({ metadata: { labels: { both: "x" } } }));
    await kubectl(
      plane,
      ["apply", "--server-side", "-f", "-"],
      objectOf("apps/v1", "Deployment", name, { metadata: { labels: { both: "x" } } }),
    );
    expect((await converge(host.client, web())).object.metadata.labels).toEqual({ both: "x" });
  });

  test("a changed selector is refused, or recreated with the autoscaler's count", async () => {
    const { object: old } = await converge(host.client, web());
    await run("scale", "--replicas=3");
    const next = web({ spec: { selector: { matchLabels: { app: name, v: "2" } } } });
    next.spec.template.metadata.labels.v = "2";
    await expect(reconcile(host.client, next)).rejects.toMatchObject({ reason: "Immutable", field: "spec.selector" });
    const { action, object } = await converge(host.client, next, { onImmutable: "recreate" });
    expect([action, object.spec.replicas, object.metadata.uid === old.metadata.uid]).toEqual(["recreate", 3, false]);
  });
});

describe("a custom resource with defaults", () => {
  const full = {
    size: 3,
    colour: "red",
    tls: { secret: "a" },
    tags: ["a", "b"],
    rules: [{ path: "/" }],
    ports: [{ port: 80, name: "web" }, { port: 81 }],
  };
  const widget = (name, spec) => objectOf("example.com/v1", "Widget", name, { spec });

  test("rests with nothing overridden, and history does not matter", async () => {
    const name = freshName();
    expect((await converge(host.client, widget(name, full))).overridden).toEqual([]);
    const { object, overridden } = await converge(host.client, widget(name, { ports: [{ port: 80 }] }));
    expect([object.spec, overridden]).toEqual([{ size: 1, ports: [{ port: 80, protocol: "TCP" }] }, []]);
  });

  test("keeps another's list item, and undoes edits of ours", async () => {
    const desired = widget(freshName(), full);
    const { object } = await converge(host.client, desired);
    await editAs(host.client, "person", desired, ({ spec }) => {
      spec.ports.push({ port: 99 });
      spec.ports[0].name = "edited";
      spec.tags.pop();
      spec.rules[0].path = "/edited";
    });
    const { spec } = (await converge(host.client, desired)).object;
    expect(spec).toEqual({ ...object.spec, ports: [...object.spec.ports, { port: 99, protocol: "TCP" }] });
  });

  test.each<[object, (spec: any) => unknown]>([
    [{ tls: { secret: "a", port: 1 } }, (spec) => delete spec.tls.secret],
    [{ notes: { a: "1" } }, (spec) => (spec.notes = {})],
    [{ notes: { a: "1" } }, (spec) => (spec.notes = { b: "2" })],
    [{ ports: [{ port: 80 }] }, (spec) => (spec.ports = [])],
    [{ tags: ["a"] }, (spec) => (spec.tags = [])],
  ])("restores the last thing that someone took out of %j", async (spec, change) => {
    const desired = widget(freshName(), spec);
    await converge(host.client, desired);
    await editAs(host.client, "person", desired, (live) => change(live.spec));
    expect(await converge(host.client, desired)).toMatchObject({ action: "update", overridden: [], object: { spec } });
  });

  test("in exclusive mode a default that we do not know is reported", async () => {
    const desired = widget(freshName(), { colour: "red" });
    const [first, second] = [
      await reconcile<any>(host.client, desired, { mode: "exclusive" }),
      await reconcile<any>(host.client, desired, { mode: "exclusive" }),
    ];
    expect([second.overridden, second.object.metadata.resourceVersion]).toEqual([
      ["spec.size"],
      first.object.metadata.resourceVersion,
    ]);
  });

  test("its definition rests too, with its x-kubernetes keys intact and a false that the server omits", async () => {
    const { object, overridden } = await converge(host.client, {
      ...WIDGETS,
      spec: { ...WIDGETS.spec, preserveUnknownFields: false },
    });
    expect([object.spec.versions, overridden]).toEqual([WIDGETS.spec.versions, []]);
  });
});
