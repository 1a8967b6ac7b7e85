// Servers that lack a field which we know, or that gain one.
import { createCatalog, reconcile, refOf, unwrap } from "deploywright";
import { eventually } from "../support/eventually.js";
import { spyOn } from "../support/laws.js";
import { deploymentOf, freshName } from "../support/objects.js";
import { counting, rest } from "../support/quiet.js";
import { jobOf } from "../support/scenarios/server-word.js";
import { SERVERS } from "../support/servers.js";
import { WIDGETS, widgetOf, widgetsWith } from "../support/widgets.js";

let plane;
beforeAll(async () => (plane = await SERVERS["1.29"]({ crds: [WIDGETS] })));
afterAll(() => plane?.stop());

/** `reconcile` as a process that has just started has it. */
function afterRestart(): typeof reconcile {
  let library;
  jest.isolateModules(() => (library = require("deploywright")));
  return library.reconcile;
}

describe.each([
  ["does not have", { securityContext: { appArmorProfile: { type: "RuntimeDefault" } } }, "appArmorProfile"],
  ["has behind a gate", { hostUsers: false }, "hostUsers"],
])("a field that 1.29 %s", (_, pod, field) => {
  test.each([
    ["Job", "us"],
    ["Job", "kubectl"],
    ["Deployment", "us"],
    ["Deployment", "kubectl"],
  ])("in a %s made by %s is a warning, and no rollout or recreate", async (kind, maker) => {
    const desired = (kind === "Job" ? jobOf : deploymentOf)(freshName(), { pod });
    if (maker === "kubectl") await plane.client.create(desired, { fieldManager: "kubectl-create" });
    const { reports } = await rest(plane.client, desired, { onImmutable: "recreate" }, 2);
    expect(reports.map(({ action, rollout }) => [action, rollout])).toEqual([
      [maker === "us" ? "create" : "update", false],
      ["none", false],
    ]);
    for (const { warnings } of reports) expect(warnings.join()).toContain(field);
  });
});

test("what a CRD dropped is stored after its upgrade and our restart, and until then costs a new process one dry run", async () => {
  const upgraded = widgetsWith({
    shade: { type: "string" },
    rules: { type: "array", items: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
  });
  const cases = [
    { spec: { shade: "dark" } },
    { spec: { rules: [{ path: "/", method: "GET" }] } },
    { spec: { shade: "dark" }, options: { catalog: unwrap(createCatalog([WIDGETS])) } },
    { spec: { shade: "dark" }, options: { catalog: unwrap(createCatalog([upgraded])) } },
    { spec: { shade: "dark" }, options: { mode: "exclusive" as const } },
    { spec: { shade: "dark" }, client: spyOn(plane.client) },
  ].map(({ spec, options = {}, client = plane.client }) => ({ desired: widgetOf(freshName(), spec), options, client }));
  for (const { client, desired, options } of cases) await rest(client, desired, options, 2);

  const early = counting(plane.client);
  const restarted = afterRestart();
  for (let pass = 0; pass < 2; pass++) expect((await restarted(early, cases[0]!.desired)).action).toBe("none");
  expect(early.sent).toEqual(["dryRun"]);

  await reconcile(plane.client, upgraded);
  await eventually(
    async () => (await plane.client.dryRun("create", widgetOf("probe", { shade: "a" }))).object.spec.shade,
  );
  const reconcileAnew = afterRestart();
  for (const { client, desired, options } of cases) {
    expect(await reconcileAnew(client, desired, options)).toMatchObject({
      action: "update",
      warnings: expect.not.arrayContaining([expect.stringContaining("dropped it")]),
    });
    const { spec, metadata } = await plane.client.get(refOf(desired));
    expect([spec, metadata.annotations?.["stored.deploywright/deploywright"]]).toEqual([
      expect.objectContaining(desired.spec),
      undefined,
    ]);
    expect((await reconcileAnew(client, desired, options)).action).toBe("none");
  }
});
