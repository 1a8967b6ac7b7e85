// What a webhook does, together with something else: a dropped field, a failed write, or a Secret.
import { createCatalog, reconcile, refOf, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { spyOn } from "../support/laws.js";
import { appOf, deploymentOf, envOf, freshName, objectOf } from "../support/objects.js";
import { rest } from "../support/quiet.js";
import { jobOf } from "../support/scenarios/server-word.js";
import { WIDGETS, widgetOf } from "../support/widgets.js";

const ACCEPTED = "stored.deploywright/deploywright";
const behind = (mutate: (object: any) => unknown) =>
  createMemoryClient({ admission: [(object) => void mutate(object)] });
const sortEnv = (object) => appOf(object).env.sort((a, b) => a.name.localeCompare(b.name));

describe("in a list whose items a webhook moves", () => {
  test("no field is said to be dropped because another item lacks it", async () => {
    const env = [
      { name: "B", value: "1" },
      { name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
    ];
    const pod = {
      tolerations: [
        { key: "z", effect: "NoSchedule" },
        { key: "a", value: "v" },
      ],
    };
    const client = behind((object) => {
      sortEnv(object);
      object.spec.template.spec.tolerations.sort((a, b) => a.key.localeCompare(b.key));
    });
    const { reports } = await rest(client, deploymentOf(freshName(), { container: { env }, pod }), {}, 2);
    expect(reports.flatMap(({ warnings }) => warnings)).toEqual([]);
  });

  test("a field that was dropped is stored once there is room for it", async () => {
    let hasRoom = false;
    const client = behind(({ spec }) => {
      if (!spec.rules.some(({ path }) => path === "/health")) spec.rules.unshift({ path: "/health" });
      if (!hasRoom) for (const rule of spec.rules) delete rule.timeout;
    });
    const widget = widgetOf(freshName(), { rules: [{ path: "/", timeout: 5 }] });
    const { reports } = await rest(client, widget, {}, 2);
    expect(reports[1].warnings).toEqual([expect.stringContaining("spec.rules[0].timeout was sent")]);

    hasRoom = true;
    // A change of schema, like a restart, has the field offered once more.
    const { object } = await rest(client, widget, { catalog: unwrap(createCatalog([WIDGETS])) });
    expect(object.spec.rules).toMatchObject([{ path: "/health" }, { path: "/", timeout: 5 }]);
  });
});

test.each([
  ["reorders its items", sortEnv, false],
  ["rewrites its image, on a host without managedFields", (job) => (appOf(job).image = "mirror/web"), true],
])("a failed second write does not run a Job again behind a webhook that %s", async (_, mutate, hidesManagedFields) => {
  const server = behind(mutate);
  const client: any = spyOn(server, { hidesManagedFields });
  const job = jobOf(freshName(), { container: envOf("B", "A") });
  const failing = { ...client, update: () => Promise.reject({ code: 500 }) };
  await reconcile(failing, job);
  expect((await reconcile(failing, job)).action).toBe("none");

  await rest(client, job, { onImmutable: "recreate" }, 2);
  expect(client.writes.map(({ verb }) => verb)).toEqual(["create", "update"]);
  expect((await server.get(refOf(job)))?.metadata.annotations?.[ACCEPTED]).toMatch(/^1:/);
  await expect(reconcile(client, jobOf(job.metadata.name, { container: envOf("C") }))).rejects.toMatchObject({
    reason: "Immutable",
  });
});

test("another's Job that a webhook rewrote is adopted as it is, and a real change is still immutable", async () => {
  const client = behind((job) => (sortEnv(job), (appOf(job).image = "mirror/web")));
  const name = freshName();
  const job = jobOf(name, { container: envOf("B", "A") });
  const { metadata } = await client.create(job, { fieldManager: "helm" });
  await expect(reconcile(client, jobOf(name, { container: envOf("C") }))).rejects.toMatchObject({
    reason: "Immutable",
  });
  expect((await rest(client, job, { onImmutable: "recreate" }, 2)).object.metadata.uid).toBe(metadata.uid);
});

test("a Secret's values reach no digest through a copy of its manifest that a webhook strips", async () => {
  const copy = "kubectl.kubernetes.io/last-applied-configuration";
  const client = behind((secret) => delete secret.metadata.annotations[copy]);
  const acceptedFor = async (pass: string) => {
    const stringData = { pass };
    const metadata = { annotations: { [copy]: JSON.stringify({ kind: "Secret", stringData }) } };
    const { object } = await rest(client, objectOf("v1", "Secret", freshName(), { metadata, stringData }), {}, 2);
    return object.metadata.annotations[ACCEPTED];
  };
  expect(await acceptedFor("hunter2")).toEqual(await acceptedFor("swordfish"));
});
