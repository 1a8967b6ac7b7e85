// Telling a webhook's work from drift, run on the memory client and on the real server.
import { reconcile } from "deploywright";
import { converge, editAs, expectQuiet, spyOn } from "../laws.js";
import { APP, appOf, deploymentOf, envOf, freshName, namesOf, objectOf, podOf } from "../objects.js";

/** `host.mutate` is the webhook: the host calls it on each create and update of a Deployment, Job or Secret. */
export function describeAdmission(host: { client: any; mutate?: ((object: any) => void) | undefined }): void {
  let name: string;
  beforeEach(() => (name = freshName()));
  afterEach(() => (host.mutate = undefined));
  const web = (parts?: object) => deploymentOf(name, parts);
  const apply = (parts?: object, options?: object) => converge(host.client, web(parts), options);

  function mirrorAndInject(object) {
    const app = appOf(object);
    if (app.image.startsWith("web")) app.image = `mirror/${app.image}`;
    if (!namesOf(podOf(object).containers).includes("proxy"))
      podOf(object).containers.push({ name: "proxy", image: "p:1" });
  }

  describe("behind a webhook", () => {
    test("a rewritten image is accepted and reported, and a later hand edit is undone", async () => {
      host.mutate = mirrorAndInject;
      expect((await apply()).overridden).toEqual([`${APP}.image`]);
      expect((await expectQuiet(host.client, web())).overridden).toEqual([`${APP}.image`]);
      await editAs(host.client, "person", web(), (live) => (appOf(live).image = "bad:1"));
      const { object } = await apply();
      expect([appOf(object).image, namesOf(podOf(object).containers)]).toEqual(["mirror/web:1", ["app", "proxy"]]);
      expect(appOf((await apply({ container: { image: "web:2" } })).object).image).toBe("mirror/web:2");
    });

    test("an update sends live's value, unless the pods roll anyway", async () => {
      host.mutate = mirrorAndInject;
      await apply();
      const spy = spyOn(host.client);
      const sentImage = async (parts) => [
        (await reconcile(spy, web(parts))).rollout,
        appOf(spy.writes.at(-1)!.object).image,
      ];
      expect(await sentImage({ spec: { minReadySeconds: 5 } })).toEqual([false, "mirror/web:1"]);
      expect(await sentImage({ container: envOf("A") })).toEqual([true, "web:1"]);
    });

    test("a second manager that declares the same image accepts the rewrite too", async () => {
      host.mutate = mirrorAndInject;
      await apply();
      expect((await apply({}, { fieldManager: "second" })).overridden).toEqual([`${APP}.image`]);
      await expectQuiet(host.client, web());
    });

    test.each<[string, object, (object: any) => unknown, string[]]>([
      [
        "adjusts resources",
        { container: { resources: { requests: { cpu: "100m" } } } },
        (object) => (appOf(object).resources.requests = { cpu: "250m", "ephemeral-storage": "1Gi" }),
        [`${APP}.resources.requests.cpu`],
      ],
      ["changes a default", {}, (object) => (appOf(object).imagePullPolicy = "Always"), []],
      [
        "drops an item",
        { container: envOf("A", "DEBUG") },
        (object) => (appOf(object).env = appOf(object).env.filter(({ name }) => name !== "DEBUG")),
        [`${APP}.env[name=DEBUG]`],
      ],
      [
        "drops a struct",
        { container: { securityContext: { privileged: true } } },
        (object) => delete appOf(object).securityContext,
        [`${APP}.securityContext`],
      ],
      [
        "drops the only key of a map",
        { metadata: { labels: { a: "b" } } },
        (object) => delete object.metadata.labels,
        ["metadata.labels"],
      ],
      [
        "fills an unkeyed list",
        { pod: { tolerations: [] } },
        (object) => (podOf(object).tolerations = [{ operator: "Exists" }]),
        ["spec.template.spec.tolerations"],
      ],
      [
        "edits an atomic map",
        { pod: { nodeSelector: { a: "b" } } },
        (object) => (podOf(object).nodeSelector = { a: "c", pool: "x" }),
        ["spec.template.spec.nodeSelector.a"],
      ],
      [
        "pins a digest",
        { container: { image: "web" } },
        (object) => (appOf(object).image = `web@sha256:${"0".repeat(64)}`),
        [`${APP}.image`],
      ],
    ])("one write is enough when it %s", async (_, parts: any, mutate, overridden) => {
      host.mutate = mutate;
      expect((await apply(parts)).overridden).toEqual(overridden);
      expect(await apply({ ...parts, spec: { minReadySeconds: 1 } })).toMatchObject({ rollout: false, overridden });
    });

    test("a suspended Job can still be told where to run", async () => {
      host.mutate = mirrorAndInject;
      const job = (pod) =>
        objectOf("batch/v1", "Job", name, {
          spec: { suspend: true, template: web({ pod: { restartPolicy: "Never", ...pod } }).spec.template },
        });
      await converge(host.client, job({}));
      expect((await converge(host.client, job({ nodeSelector: { a: "b" } }))).action).toBe("update");
    });

    test("a rewritten Secret value is sent again each time, to no effect, and reported", async () => {
      host.mutate = (object) => (object.data.key = "eA==");
      const secret = objectOf("v1", "Secret", name, { stringData: { key: "hunter2" } });
      const first = await reconcile<any>(host.client, secret);
      const second = await reconcile<any>(host.client, secret);
      expect(second).toMatchObject({ action: "update", overridden: ["data.key"] });
      expect(second.object.metadata.resourceVersion).toBe(first.object.metadata.resourceVersion);
    });
  });

  test("a field that the server prunes is sent with a warning, and reported", async () => {
    const { overridden, warnings } = await reconcile(host.client, web({ container: { imagePullpolicy: "Never" } }));
    expect(overridden).toEqual([`${APP}.imagePullpolicy`]);
    expect(warnings).toEqual([expect.stringContaining(`${APP}.imagePullpolicy is not a known field`)]);
  });
}
