// Where our knowledge of the server ends, run on the memory client and on the real server.
import { createCatalog, DeploywrightError, plan, reconcile, refOf, unwrap } from "deploywright";
import { editAs, spyOn } from "../laws.js";
import { appOf, deploymentOf, envOf, freshName, namesOf, objectOf } from "../objects.js";
import { counting, rest } from "../quiet.js";
import { WIDGETS, widgetOf } from "../widgets.js";

const ACCEPTED = "stored.deploywright/deploywright";
const RECORD = "applied.deploywright/deploywright";
const catalog = unwrap(createCatalog([WIDGETS]));

export function jobOf(name: string, { container = {}, pod = {}, metadata = {} }: any = {}): any {
  const { spec } = deploymentOf(name, { container, pod: { restartPolicy: "Never", ...pod } }).spec.template;
  return objectOf("batch/v1", "Job", name, { metadata, spec: { suspend: true, template: { spec } } });
}

/** The host serves {@link WIDGETS}, and calls `host.mutate` on each create and update of a Deployment, Job or Secret. */
export function describeServerWord(host: Host): void {
  describe("the server's word", () => {
    scenarios(host);
  });
}

type Host = { client: any; mutate?: ((object: any) => void) | undefined };

function scenarios(host: Host): void {
  let name: string;
  beforeEach(() => (name = freshName()));
  afterEach(() => (host.mutate = undefined));
  const web = (parts?: object) => deploymentOf(name, parts);
  const typo = { container: { imagePullPolcy: "Always" } };
  const actionsOf = ({ reports }) => reports.map(({ action, rollout }) => (rollout ? "rollout" : action));

  describe("a field that the server drops", () => {
    test("costs a second write, is sent with each later change, and rolls no pod", async () => {
      const first = await rest(host.client, web(typo), {}, 2);
      expect([first.requests[0]!.slice(0, 2), first.reports[1].warnings]).toEqual([
        ["create", "update"],
        [expect.stringContaining("imagePullPolcy")],
      ]);
      const spy = spyOn(host.client);
      expect(actionsOf(await rest(spy, web({ ...typo, metadata: { labels: { a: "b" } } }), {}, 2))).toEqual([
        "update",
        "none",
      ]);
      expect(appOf(spy.writes.at(-1)!.object).imagePullPolcy).toBe("Always");
      expect((await rest(host.client, web(), {}, 2)).object.metadata.annotations[ACCEPTED]).toBeUndefined();
    });

    test.each([
      ["in a container", typo],
      ["in an unkeyed list", { pod: { tolerations: [{ operator: "Exists", efect: "NoSchedule" }] } }],
    ])("never makes a Job immutable or run again, whoever created it: %s", async (_, parts) => {
      const { metadata } = await host.client.create(jobOf(name, parts), { fieldManager: "helm" });
      const result = await rest(spyOn(host.client), jobOf(name, parts), { onImmutable: "recreate" }, 2);
      expect([actionsOf(result), result.object.metadata.uid]).toEqual([["update", "none"], metadata.uid]);
      await expect(
        reconcile(host.client, jobOf(name, { ...parts, container: { image: "web:2" } })),
      ).rejects.toMatchObject({ reason: "Immutable" });
    });

    const dropsWorkingDir = (job) => delete appOf(job).workingDir;
    const known = { container: { workingDir: "/w" } };

    test("that we know is no grounds for Immutable, even in plan and without managedFields", async () => {
      host.mutate = dropsWorkingDir;
      const live = await spyOn(host.client, { hidesManagedFields: true }).create(
        (unwrap(plan(jobOf(name, known), undefined)) as any).body,
        {},
      );
      expect(unwrap(plan(jobOf(name, known), live))).toMatchObject({
        action: "none",
        overridden: [expect.stringContaining("workingDir")],
        warnings: [expect.stringContaining("the server dropped it")],
      });
    });

    test("on another's Job is told from an immutable change by a dry run", async () => {
      host.mutate = dropsWorkingDir;
      await host.client.create(jobOf(name, known), { fieldManager: "helm" });
      expect(actionsOf(await rest(host.client, jobOf(name, known), { onImmutable: "recreate" }))).not.toContain(
        "recreate",
      );
      await expect(
        reconcile(host.client, jobOf(name, { container: { ...known.container, tty: true } })),
      ).rejects.toMatchObject({ reason: "Immutable" });
    });

    test("is quiet in exclusive mode, with no annotation", async () => {
      const { object } = await rest(host.client, widgetOf(name, { colur: "red" }), { mode: "exclusive", catalog }, 2);
      expect(object.metadata.annotations).toBeUndefined();
    });

    test("in a Secret leaves no digest of its value", async () => {
      const acceptedFor = async (pass) => {
        const secret = objectOf("v1", "Secret", freshName(), { stringdata: { pass } });
        return (await rest(host.client, secret, {}, 2)).object.metadata.annotations[ACCEPTED];
      };
      expect(await acceptedFor("hunter2")).toEqual(await acceptedFor("swordfish"));
    });
  });

  describe("behind a webhook", () => {
    const sortEnv = (object) => appOf(object).env.sort((a, b) => a.name.localeCompare(b.name));
    const mirror = (object) => (appOf(object).image = appOf(object).image.replace(/^web/, "mirror/web"));

    test.each<[string, (object: any) => unknown, boolean]>([
      ["that reorders our items", sortEnv, false],
      ["on a host without managedFields", mirror, true],
      ["that strips our annotations", (object) => (sortEnv(object), delete object.metadata.annotations), false],
      [
        "that strips the second annotation",
        (object) => (sortEnv(object), delete object.metadata.annotations?.[ACCEPTED]),
        false,
      ],
      [
        "that refuses the second annotation",
        (object) => {
          if (object.metadata.annotations?.[ACCEPTED]) throw new DeploywrightError("Forbidden", "unknown annotation");
          sortEnv(object);
        },
        false,
      ],
    ])("%s, all is quiet, and a hand edit or a new value is still written", async (_, mutate, hidesManagedFields) => {
      host.mutate = mutate;
      const client = spyOn(host.client, { hidesManagedFields });
      const { object } = await rest(client, web({ container: envOf("B", "A") }), {}, 2);
      await editAs(host.client, "person", web(), (live) =>
        Object.assign(appOf(live), { image: "bad:1", ...envOf("A") }),
      );
      expect((await rest(client, web({ container: envOf("B", "A") }), {}, 2)).object.spec).toEqual(object.spec);
      const next = await rest(client, web({ container: { ...envOf("B", "C", "A"), image: "web:2" } }), {}, 2);
      expect([actionsOf(next), namesOf(appOf(next.object).env).length, appOf(next.object).image]).toEqual([
        ["rollout", "none"],
        3,
        expect.stringContaining("web:2"),
      ]);
    });
  });

  describe("the second write", () => {
    test("gets past a controller's write in between, and loses nothing of it", async () => {
      const client = counting(host.client);
      const create = async (object, options) => {
        const created = await client.create(object, options);
        await editAs(host.client, "controller", created, (live) => (live.metadata.labels = { seen: "yes" }));
        return created;
      };
      const { object } = await rest({ ...client, create }, web(typo), {}, 2);
      expect([object.metadata.labels, object.metadata.annotations[ACCEPTED]]).toEqual([
        { seen: "yes" },
        expect.stringMatching(/^1:/),
      ]);
    });

    test.each([{ code: 409 }, { code: 500 }, new Error("reset")])(
      "that fails with %j is left to a later pass",
      async (error) => {
        const failing = { ...counting(host.client), update: () => Promise.reject(error) };
        expect((await reconcile(failing, web(typo))).action).toBe("create");
        const result = await rest(host.client, web(typo), {}, 2);
        expect([actionsOf(result), ACCEPTED in result.object.metadata.annotations]).toEqual([["update", "none"], true]);
      },
    );

    test("does not start after an abort", async () => {
      const abort = new AbortController();
      const client = counting(host.client);
      const create = (object, options) => client.create(object, options).finally(() => abort.abort());
      await reconcile({ ...client, create }, web(typo), { signal: abort.signal });
      expect(client.sent).toEqual(["create"]);
    });
  });

  describe.each([
    ["with", { catalog }],
    ["without", {}],
  ])("a custom resource %s its schema", (_, options) => {
    const apply = async (spec, given: object = options) =>
      (await rest(host.client, widgetOf(name, spec), given, 2)).object.spec;
    const full = {
      tls: { secret: "a" },
      source: { name: "a" },
      rules: [{ path: "/" }],
      ports: [{ port: 80 }],
      notes: {},
      tags: [],
    };

    test("needs one write, and none when the catalog comes or goes", async () => {
      const { requests, object } = await rest(host.client, widgetOf(name, full), options, 2);
      expect([requests, object.spec]).toMatchObject([[["create"], []], full]);
      for (const other of [{}, { catalog }]) {
        await rest(host.client, widgetOf(name, full), other, 1);
        expect((unwrap(plan(widgetOf(name, full), undefined, other)) as any).body.metadata.annotations[RECORD]).toBe(
          object.metadata.annotations[RECORD],
        );
      }
    });

    test("takes a null, an empty map and an empty list as values", async () => {
      await apply({ days: 5, values: { a: 1 }, notes: { a: "b" }, ports: [{ port: 80 }] });
      const emptied = { days: null, values: { a: null, b: null }, notes: {}, ports: [] };
      expect(await apply(emptied)).toEqual({ ...emptied, size: 1 });
      expect(await apply({})).toEqual({ size: 1 });
    });

    test("loses a block with its defaults, even one that kubectl applied first", async () => {
      const annotations = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(widgetOf(name, full)) };
      const applied = objectOf("example.com/v1", "Widget", name, { metadata: { annotations }, spec: full });
      await host.client.create(applied, { fieldManager: "kubectl-client-side-apply" });
      await apply(full);
      const { tls, rules, ports, ...fewer } = full;
      expect(Object.keys(await apply(fewer)).sort()).toEqual(["notes", "size", "source", "tags"]);
    });

    test("loses a block that cannot stand without our part, and keeps another's leaf in one that can", async () => {
      await apply({ login: { user: "a" }, tls: { secret: "a" } });
      await editAs(host.client, "injector", widgetOf(name, {}), ({ spec }) => {
        spec.login.realm = "theirs";
        spec.tls.port = 8443;
      });
      expect(await apply({ colour: "red" })).toEqual({ colour: "red", size: 1, tls: { port: 8443 } });
    });

    test("keeps another's item that differs from ours only in a key that we left to its default", async () => {
      await apply({ ports: [{ port: 53 }] });
      await editAs(host.client, "person", widgetOf(name, {}), ({ spec }) =>
        spec.ports.push({ port: 53, protocol: "UDP" }),
      );
      expect((await apply({ colour: "red", ports: [{ port: 53 }] })).ports).toHaveLength(2);
      expect((await apply({})).ports).toEqual([{ port: 53, protocol: "UDP" }]);
    });

    test("has a hand edit undone where a default was accepted", async () => {
      await host.client.create(widgetOf(name, full), { fieldManager: "helm" });
      const spec = await apply(full);
      await editAs(host.client, "person", widgetOf(name, {}), (live) =>
        Object.assign(live.spec, { rules: [{ path: "/", weight: 5 }] }),
      );
      expect([await apply(full), (await host.client.get(refOf(widgetOf(name, {})))).spec]).toEqual([spec, spec]);
    });
  });
}
