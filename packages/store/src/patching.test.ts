// What a real server cannot be asked. test/cluster/patch-differential.test.ts compares the rest with one.
import { describe, expect, test } from "@jest/globals";
import { type PatchOptions, refOf } from "deploywright";
import { buildConfigMap, buildSecret } from "deploywright/testing";
import { createMemoryClient } from "./memory-client.js";

const settings = buildConfigMap("settings", { a: "1" });
const ref = refOf(settings);

async function patched(body: unknown, options: PatchOptions, object: object = settings) {
  const client = createMemoryClient();
  await client.create(object);
  return client.patch(refOf(object), body as object, options);
}

test("patches that race are all kept", async () => {
  const client = createMemoryClient();
  await client.create(settings);
  const keys = ["b", "c", "d", "e"];
  await Promise.all(keys.map((key) => client.patch(ref, { data: { [key]: "1" } }, { type: "merge" })));
  expect(Object.keys((await client.get(ref))?.data as object).sort()).toEqual(["a", ...keys]);
});

test("applies that race to create an object both succeed", async () => {
  const client = createMemoryClient();
  const apply = (key: string) =>
    client.patch(ref, { ...settings, data: { [key]: "1" } }, { type: "apply", fieldManager: key });
  await Promise.all([apply("a"), apply("b")]);
  expect((await client.get(ref))?.data).toEqual({ a: "1", b: "1" });
});

test.each<[PatchOptions["type"], string]>([
  ["merge", '{"data":{"__proto__":"x","constructor":"y"}}'],
  ["strategic", '{"data":{"__proto__":"x","constructor":"y"}}'],
  ["apply", '{"apiVersion":"v1","kind":"ConfigMap","data":{"__proto__":"x","constructor":"y"}}'],
  [
    "json",
    '[{"op":"add","path":"/data","value":{"a":"1","__proto__":"x"}},{"op":"add","path":"/data/constructor","value":"y"}]',
  ],
])("a %s patch takes any key as data, and leaves its body alone", async (type, text) => {
  const body = JSON.parse(text);
  const { data } = await patched(body, { type });
  expect(JSON.stringify(data)).toBe('{"a":"1","__proto__":"x","constructor":"y"}');
  expect(JSON.stringify(body)).toBe(text);
});

describe("a JSON patch", () => {
  test.each(["/constructor/prototype/polluted", "/__proto__/polluted", "/data/toString/polluted"])(
    "finds nothing at %s",
    async (path) => {
      await expect(patched([{ op: "add", path, value: 1 }], { type: "json" })).rejects.toMatchObject({
        reason: "Invalid",
      });
      expect({}).not.toHaveProperty("polluted");
    },
  );

  test("cannot double an object again and again, nor have any number of operations", async () => {
    const doubling = Array.from({ length: 40 }, (_, n) => ({ op: "copy", from: "/data", path: `/data/${n}` }));
    await expect(patched(doubling, { type: "json" })).rejects.toThrow("copies more than");
    const many = Array.from({ length: 10_001 }, () => ({ op: "test", path: "/kind", value: "ConfigMap" }));
    await expect(patched(many, { type: "json" })).rejects.toMatchObject({ reason: "RequestEntityTooLarge" });
  });

  test.each(["test", "remove", "add"])("that fails at %s quotes nothing of a Secret", async (op) => {
    const secret = buildSecret("a", { password: "swordfish" });
    const error = await patched([{ op, path: "/data/x/y", value: "tuna" }], { type: "json" }, secret).catch((e) => e);
    expect(error.message).toContain("Secret default/a: operation 0");
    expect(`${error.stack} ${JSON.stringify(error)}`).not.toMatch(new RegExp(`tuna|${btoa("swordfish")}`));
  });
});

test.each<[string, unknown, object, string]>([
  ["no type", {}, {}, "UnsupportedMediaType"],
  ["a list for a merge patch", [], { type: "merge" }, "BadRequest"],
  ["text for a JSON patch", "[]", { type: "json" }, "BadRequest"],
  ["an unknown subresource", {}, { type: "merge", subresource: "log" }, "BadRequest"],
  ["a subresource that the kind lacks", {}, { type: "merge", subresource: "scale" }, "NotFound"],
  ["managedFields in an apply", { ...settings, metadata: { managedFields: [] } }, { type: "apply" }, "BadRequest"],
])("%s is refused", async (_, body, options, reason) => {
  await expect(patched(body, options as PatchOptions)).rejects.toMatchObject({ reason, retryable: false });
});

test("an admission hook sees a patch's result, and an apply that creates as a CREATE", async () => {
  const seen: unknown[] = [];
  const client = createMemoryClient({ admission: [({ data }, { operation }) => void seen.push([operation, data])] });
  await client.patch(ref, settings, { type: "apply" });
  await client.patch(ref, { data: { b: "2" } }, { type: "merge" });
  expect(seen).toEqual([
    ["CREATE", { a: "1" }],
    ["UPDATE", { a: "1", b: "2" }],
  ]);
});
