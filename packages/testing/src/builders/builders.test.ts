import { createMemoryClient } from "deploywright/memory";
import * as kit from "deploywright/testing";

const builders = Object.entries(kit).filter(([name]) => name.startsWith("build") && name !== "buildObject");

test.each(builders)("%s makes plain JSON that the server accepts", async (_, build: any) => {
  const object = build("web");
  expect(object).toStrictEqual(JSON.parse(JSON.stringify(object)));
  const warn = jest.fn();
  await createMemoryClient({ logger: { debug() {}, info() {}, warn, error: warn } }).create(object);
  expect(warn).not.toHaveBeenCalled();
});

test("options reach their places, and are copied", () => {
  const labels = { team: "a" };
  const web = kit.buildDeployment("web", {
    namespace: "prod",
    labels,
    replicas: 0,
    env: { A: "1" },
    container: { args: ["x"] },
    podSpec: { hostname: "h" },
    spec: { paused: true },
  });
  expect(web).toMatchObject({
    metadata: { namespace: "prod", labels },
    spec: {
      replicas: 0,
      paused: true,
      template: { spec: { hostname: "h", containers: [{ env: [{ name: "A", value: "1" }], args: ["x"] }] } },
    },
  });
  expect(web.metadata.labels).not.toBe(labels);
  expect(web.spec.template.metadata!.labels).not.toBe((web.spec.selector as any).matchLabels);
});

test("a Secret's values are encoded as UTF-8, under any key", () => {
  expect(JSON.stringify(kit.buildSecret("keys", JSON.parse('{"__proto__":"é"}')).data)).toBe('{"__proto__":"w6k="}');
});
