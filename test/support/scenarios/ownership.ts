// Who owns a field, run on the memory client and on the real server.
import { reconcile, refOf } from "deploywright";
import { converge, editAs, expectLawsHold, expectQuiet, spyOn } from "../laws.js";
import { APP, appOf, deploymentOf, envOf, freshName, namesOf, objectOf, podOf } from "../objects.js";

export function describeOwnership(host: { client: any }): void {
  let name: string;
  beforeEach(() => (name = freshName()));
  const web = (parts?: object) => deploymentOf(name, parts);
  const apply = (parts?: object, options?: object) => converge(host.client, web(parts), options);
  const byHand = (change) => editAs(host.client, "person", web(), change);

  describe("what we stop declaring", () => {
    test("a dropped variable is removed", async () => {
      await apply({ container: envOf("A", "B") });
      const { changes, rollout, object } = await apply({ container: envOf("A") });
      expect({ changes, rollout }).toEqual({
        changes: [{ path: `${APP}.env[name=B]`, before: { name: "B", value: "b" } }],
        rollout: true,
      });
      expect(namesOf(appOf(object).env)).toEqual(["A"]);
    });

    test("a field from a plain create under our name is removed", async () => {
      await host.client.create(web({ container: envOf("A") }), { fieldManager: "deploywright" });
      expect(appOf((await apply()).object).env).toBeUndefined();
    });

    test("defaults that depend on a changed field follow it", async () => {
      await apply({ pod: { serviceAccountName: "robot" } });
      const { object } = await apply({ container: { image: "web:latest" } });
      expect([appOf(object).imagePullPolicy, podOf(object).serviceAccount]).toEqual(["Always", undefined]);
    });

    test("a value that someone has since changed stays", async () => {
      await apply({ container: envOf("A", "B") });
      await byHand((live) => (appOf(live).env[1].value = "mine"));
      const { object, warnings } = await apply({ container: envOf("A") });
      expect(appOf(object).env[1]).toEqual({ name: "B", value: "mine" });
      expect(warnings).toEqual([expect.stringContaining("env[name=B] is no longer declared")]);
    });

    test("a probe goes whole, even if someone tuned it", async () => {
      await apply({ container: { livenessProbe: { tcpSocket: { port: 80 } } } });
      await byHand((live) => (appOf(live).livenessProbe.timeoutSeconds = 9));
      expect(appOf((await apply()).object).livenessProbe).toBeUndefined();
    });

    test("a volume stays while another's container mounts it, and goes afterwards", async () => {
      await apply({ pod: { volumes: [{ name: "cache" }] } });
      await byHand((live) =>
        podOf(live).containers.push({ name: "side", image: "s:1", volumeMounts: [{ name: "cache", mountPath: "/c" }] }),
      );
      const { object, warnings } = await apply();
      expect([namesOf(podOf(object).volumes), warnings]).toEqual([
        ["cache"],
        [expect.stringContaining("volumes[name=cache]")],
      ]);
      await byHand((live) => podOf(live).containers.pop());
      expect(podOf((await apply()).object).volumes).toBeUndefined();
    });

    test("handing replicas to an autoscaler keeps the count", async () => {
      await apply({ spec: { replicas: 4 } });
      const { object, changes } = await apply();
      expect([object.spec.replicas, changes]).toEqual([4, []]);
    });

    test("past 16 KiB the record collapses, and removal still works", async () => {
      const keys = Array.from({ length: 3000 }, (_, i) => [`key-${i}`, "value"]);
      const map = (entries) => objectOf("v1", "ConfigMap", name, { data: Object.fromEntries(entries) });
      const { object } = await converge(host.client, map(keys));
      expect(object.metadata.annotations["applied.deploywright/deploywright"].length).toBeLessThanOrEqual(16 * 1024);
      await editAs(host.client, "person", object, (live) => (live.data.theirs = "kept"));
      expect((await converge(host.client, map(keys.slice(1)))).changes).toEqual([
        { path: "data.key-0", before: "value" },
      ]);
    });
  });

  describe("what others wrote", () => {
    test("additions survive our update, and our items keep their order", async () => {
      await apply({ container: envOf("A", "B"), pod: { nodeSelector: { disk: "ssd" } } });
      await byHand((live) => {
        live.metadata.annotations["platform.example/endpoints"] = "x";
        live.spec.template.metadata.annotations = { "kubectl.kubernetes.io/restartedAt": "2030-01-01T00:00:00Z" };
        podOf(live).containers.unshift({ name: "backup", image: "b:1" });
        podOf(live).nodeSelector.zone = "a";
        appOf(live).env.splice(1, 0, { name: "X", value: "$(A)" });
      });
      await expectQuiet(host.client, web({ container: envOf("A", "B"), pod: { nodeSelector: { disk: "ssd" } } }));
      const { object } = await apply({ container: envOf("B", "C", "A"), pod: { nodeSelector: { disk: "hdd" } } });
      expect(namesOf(podOf(object).containers)).toEqual(["backup", "app"]);
      expect(namesOf(appOf(object).env)).toEqual(["B", "C", "A", "X"]);
      expect(podOf(object).nodeSelector).toEqual({ disk: "hdd", zone: "a" });
      expect(object.metadata.annotations["platform.example/endpoints"]).toBe("x");
      expect(Object.keys(object.spec.template.metadata.annotations)).toEqual(["kubectl.kubernetes.io/restartedAt"]);
    });

    test.each<[string, (live: any) => unknown]>([
      ["an image", (live) => (appOf(live).image = "bad:1")],
      ["a removed variable", (live) => appOf(live).env.pop()],
      ["a removed list", (live) => delete appOf(live).env],
      ["reordered variables", (live) => appOf(live).env.reverse()],
      ["a repeated variable", (live) => appOf(live).env.push({ name: "A", value: "later" })],
      [
        "value turned into valueFrom",
        (live) => (appOf(live).env[0] = { name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }),
      ],
      ["another probe handler", (live) => (appOf(live).livenessProbe = { exec: { command: ["true"] } })],
      ["a declared false", (live) => (podOf(live).hostPID = true)],
      ["a declared empty list", (live) => (appOf(live).args = ["--debug"])],
      ["a type that forbids our field", (live) => (live.spec.strategy = { type: "Recreate" })],
    ])("a hand edit is undone: %s", async (_, change) => {
      const parts = {
        container: { ...envOf("A", "B"), args: [], livenessProbe: { tcpSocket: { port: 80 } } },
        pod: { hostPID: false },
        spec: { strategy: { rollingUpdate: { maxSurge: 2 } } },
      };
      const original = await apply(parts);
      await byHand(change);
      const { action, object } = await apply(parts);
      expect([action, object.spec]).toEqual(["update", original.object.spec]);
    });

    test("an omitted count keeps the autoscaler's, and so does one that is not enforced", async () => {
      await apply({ spec: { replicas: 2 } }, { enforceReplicas: false });
      await byHand((live) => (live.spec.replicas = 6));
      await expectQuiet(host.client, web({ spec: { replicas: 2 } }), { enforceReplicas: false });
      for (const mode of ["shared", "exclusive"]) {
        const { object } = await apply({ container: { image: `web:${mode}` } }, { mode });
        expect([object.spec.replicas, appOf(object).image]).toEqual([6, `web:${mode}`]);
      }
    });

    test("adoption is one update that changes nothing else", async () => {
      const created = await host.client.create(web({ container: envOf("A", "THEIRS") }), { fieldManager: "helm" });
      const { action, changes, rollout, object } = await apply({ container: envOf("A") });
      expect([action, changes, rollout, object.spec]).toEqual(["update", [], false, created.spec]);
      expect(namesOf(appOf((await apply()).object).env)).toEqual(["THEIRS"]);
    });

    test("a default that the creator's write got follows our change, and one that someone chose does not", async () => {
      await host.client.create(web(), { fieldManager: "helm" });
      await apply();
      const policyFor = async (image) => appOf((await apply({ container: { image } })).object).imagePullPolicy;
      expect(await policyFor("web:latest")).toBe("Always");
      await byHand((live) => (appOf(live).imagePullPolicy = "IfNotPresent"));
      expect([await policyFor("web:2"), await policyFor("web:latest")]).toEqual(["IfNotPresent", "IfNotPresent"]);

      const policy = (spec) =>
        objectOf("networking.k8s.io/v1", "NetworkPolicy", name, { spec: { podSelector: {}, ...spec } });
      await host.client.create(policy({}), { fieldManager: "helm" });
      await converge(host.client, policy({}));
      expect((await converge(host.client, policy({ egress: [{}] }))).object.spec.policyTypes).toEqual([
        "Ingress",
        "Egress",
      ]);
    });

    test("switching to Recreate drops a rollingUpdate block that another's write defaulted", async () => {
      await host.client.create(web(), { fieldManager: "helm" });
      expect((await apply({ spec: { strategy: { type: "Recreate" } } })).object.spec.strategy).toEqual({
        type: "Recreate",
      });
    });

    test("exclusive mode removes it all, but for what the platform put there", async () => {
      await apply();
      await byHand((live) => {
        live.metadata.finalizers = ["example.com/guard"];
        live.metadata.labels = { theirs: "x" };
        live.spec.template.metadata.annotations = { "kubectl.kubernetes.io/restartedAt": "now", theirs: "x" };
      });
      const { object } = await apply({}, { mode: "exclusive" });
      expect([object.metadata.labels, object.metadata.finalizers]).toEqual([undefined, ["example.com/guard"]]);
      expect(object.spec.template.metadata.annotations).toEqual({ "kubectl.kubernetes.io/restartedAt": "now" });
      expect(JSON.stringify(object.metadata.annotations ?? {})).not.toContain("applied.deploywright");
    });

    test("a Secret's key goes unless someone changed it, even after an adoption", async () => {
      const secret = (stringData) => objectOf("v1", "Secret", name, { stringData });
      await host.client.create(secret({ adopted: "1", kept: "1" }), { fieldManager: "helm" });
      await converge(host.client, secret({ adopted: "1", kept: "1", ours: "1", edited: "1" }));
      await editAs(host.client, "person", secret({}), (live) => (live.data.edited = "Mg=="));
      expect((await converge(host.client, secret({ kept: "1" }))).object.data).toEqual({
        kept: "MQ==",
        edited: "Mg==",
      });
    });
  });

  describe("two managers", () => {
    const other = { fieldManager: "mesh" };
    const addOn = (containers) =>
      objectOf("apps/v1", "Deployment", name, { spec: { template: { spec: { containers } } } });

    test("each adds and removes its own part", async () => {
      await apply({ container: envOf("A") });
      await converge(
        host.client,
        addOn([
          { name: "app", ...envOf("MESH") },
          { name: "proxy", image: "p:1" },
        ]),
        other,
      );
      await expectQuiet(host.client, web({ container: envOf("A") }));
      expect(namesOf(podOf((await apply({ container: envOf("B") })).object).containers)).toEqual(["app", "proxy"]);
      const { object } = await converge(host.client, objectOf("apps/v1", "Deployment", name), other);
      expect([namesOf(podOf(object).containers), namesOf(appOf(object).env)]).toEqual([["app"], ["B"]]);
    });

    test("what both declare goes when the last one drops it", async () => {
      await apply({ container: envOf("BOTH") });
      await converge(host.client, web({ container: envOf("BOTH") }), other);
      expect(namesOf(appOf((await apply()).object).env)).toEqual(["BOTH"]);
      expect(appOf((await converge(host.client, web(), other)).object).env).toBeUndefined();
    });

    test("a fight over one value is named", async () => {
      await apply();
      const { warnings } = await reconcile(host.client, web({ container: { image: "web:2" } }), other);
      expect(warnings).toEqual([`${APP}.image is also declared, with another value, by the manager deploywright`]);
    });
  });

  test("a write that loses a race is planned again on a fresh read", async () => {
    await apply({ spec: { replicas: 2 } });
    const spy = spyOn(host.client);
    const reads: unknown[] = [];
    const racing = {
      ...spy,
      async get(ref, options) {
        const live = await spy.get(ref, options);
        if (reads.push(options.fresh) === 1) await byHand((current) => (current.spec.replicas = 7));
        return live;
      },
    };
    await reconcile(racing, web({ container: { image: "web:2" } }));
    const live = await host.client.get(refOf(web()));
    expect([reads.slice(0, 2), live.spec.replicas, appOf(live).image]).toEqual([[undefined, true], 7, "web:2"]);
  });

  // Cases in which the generator once found the planner and the server at odds.
  test.each([
    [
      "ports that share a key and leave out their protocol",
      { container: { ports: [{ containerPort: 53 }, { containerPort: 53, hostIP: "127.0.0.1" }] } },
    ],
    [
      "a projected volume whose empty sources the server writes as null",
      { pod: { volumes: [{ name: "v", projected: { sources: [] } }] } },
    ],
  ])("%s come and go, without managedFields", async (_, parts) => {
    const paused = { spec: { replicas: 0, paused: true } };
    const edit = { before: web({ ...parts, ...paused }), after: web(paused), mode: "shared", hidesManagedFields: true };
    expect(await expectLawsHold(host.client, edit)).toBe("update");
  });
}
