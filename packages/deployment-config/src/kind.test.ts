import { describe, expect, test } from "@jest/globals";
import { normalize, plan, reconcile, resolveImages, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import {
  deepFreeze,
  errorOf,
  execHook,
  imageTrigger,
  manifest,
  stream,
  template,
} from "../../../test/support/deployment-configs.js";

/** Stores exactly what was sent, and keeps no managedFields. */
function verbatimHost(): any {
  let stored: any;
  const put = async (object: any) => (stored = JSON.parse(JSON.stringify(object)));
  return { get: async () => stored, create: put, update: put };
}

/** Fills in defaults as OpenShift does, and credits them to the writer. */
function defaultingHost(): any {
  const client = createMemoryClient();
  const filled = (object: any) => ({ ...object, spec: (normalize(object) as any).spec });
  return {
    get: (ref: any) => client.get(ref),
    create: (object: any, options: any) => client.create(filled(object), options),
    update: (object: any, options: any) => client.update(filled(object), options),
  };
}

const streams = [stream("web", { latest: "registry.example/web@sha256:1" })];
const following = (spec: object = {}) =>
  deepFreeze(manifest({ template: template("web"), triggers: [{ type: "ConfigChange" }, imageTrigger()], ...spec }));
const containerOf = ({ object }: any) => object.spec.template.spec.containers[0];

describe.each([
  ["a server that fills in defaults", "shared", defaultingHost],
  ["a server that fills in defaults", "exclusive", defaultingHost],
  ["a CRD", "shared", createMemoryClient],
  ["a CRD", "exclusive", createMemoryClient],
  ["a bare host", "shared", verbatimHost],
] as const)("on %s, %s", (_, mode, createClient) => {
  async function resolved(desired: any, options: object = {}) {
    const client = createClient();
    const apply = (next: any) => reconcile(client, next, { mode, ...options });
    const { object } = await apply(desired);
    await client.update(unwrap(resolveImages(object as any, streams, { manual: true })).config, {
      fieldManager: "images",
    });
    return apply;
  }

  test.each<[string, any, object]>([
    ["a placeholder", following(), {}],
    ["a blank image", following({ template: template(" ") }), {}],
    ["no image", following({ template: { ...template(), spec: { containers: [{ name: "web" }] } } }), {}],
    [
      "an empty lastTriggeredImage",
      following({ triggers: [imageTrigger("web:latest", { lastTriggeredImage: "" })] }),
      {},
    ],
    ["a manual trigger", following({ triggers: [imageTrigger("web:latest", { automatic: false })] }), {}],
    [
      "the legacy spellings",
      { ...following({ triggers: [imageTrigger("web", {}, { kind: "ImageStream" })] }), apiVersion: "v1" },
      {},
    ],
    ["a namespace given as an option", { ...following(), metadata: { name: "web" } }, { namespace: "prod" }],
  ])("re-applying %s is quiet", async (_, desired, options) => {
    const apply = await resolved(desired, options);
    expect(await apply(desired)).toMatchObject({ action: "none", overridden: [] });
    const scaled = { ...desired, spec: { ...desired.spec, replicas: 3 } };
    expect((await apply(scaled)).changes).toEqual([{ path: "spec.replicas", before: 2, after: 3 }]);
    expect((await apply(scaled)).action).toBe("none");
  });

  test("a template change keeps the image and lastTriggeredImage", async () => {
    const result: any = await (await resolved(following()))(following({ template: template("web", { args: ["-v"] }) }));
    expect([result.rollout, result.changes.map(({ path }: any) => path)]).toEqual([
      true,
      ["spec.template.spec.containers[name=web].args"],
    ]);
    expect([containerOf(result).image, result.object.spec.triggers[1].imageChangeParams.lastTriggeredImage]).toEqual(
      Array(2).fill("registry.example/web@sha256:1"),
    );
  });

  test("a trigger on another tag starts unresolved, and the image stays meanwhile", async () => {
    const result: any = await (await resolved(following()))(following({ triggers: [imageTrigger("web:2")] }));
    expect([result.rollout, result.object.spec.triggers[0].imageChangeParams.lastTriggeredImage]).toEqual([
      false,
      undefined,
    ]);
  });

  test("without the trigger, the image is the manifest's again", async () => {
    expect(containerOf(await (await resolved(following()))(manifest())).image).toBe("registry.example/web:1");
  });

  const specs = [
    {},
    { triggers: [] },
    { strategy: { rollingParams: { maxSurge: 1 } } },
    { strategy: { rollingParams: { maxUnavailable: 1, pre: execHook("Abort") } } },
    { strategy: { type: "Recreate" } },
    { strategy: { type: "Custom", customParams: { image: "mine" } }, test: true },
    { replicas: 0, revisionHistoryLimit: 0, paused: true },
  ];
  test("history does not matter, and absent triggers are not an empty list", async () => {
    for (const before of specs) {
      for (const after of specs) {
        const client = createClient();
        await reconcile(client, manifest(before), { mode });
        const { object, action } = await reconcile(client, manifest(after), { mode });
        expect({ before, spec: (normalize(object as any) as any).spec }).toEqual({
          before,
          spec: (normalize(manifest(after)) as any).spec,
        });
        expect([action, (await reconcile(client, manifest(after), { mode })).action]).toEqual([
          before === after ? "none" : "update",
          "none",
        ]);
      }
    }
  });
});

test("the memory client stores a config as a CRD does: unchecked, and without defaults or status", async () => {
  const { spec, status } = await createMemoryClient().create({ ...manifest(), spec: { triggers: 7, future: [] } });
  expect([spec, status]).toEqual([{ triggers: 7, future: [] }, undefined]);
});

test("plan refuses an invalid config before any write", () => {
  expect(errorOf(plan(manifest({ triggers: [imageTrigger("web")] }), undefined)).field).toBe(
    "spec.triggers[0].imageChangeParams.from.name",
  );
});
