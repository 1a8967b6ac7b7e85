import { reconcile } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { buildConfigMap, buildDeployment, buildSecret, matchers, type TestClient } from "deploywright/testing";

expect.extend(matchers);

const stored = async (desired: object) => (await reconcile(createMemoryClient(), desired)).object;
const web = (image: string, replicas = 1) => buildDeployment("web", { image, replicas });

test("toPlanNoChange takes the planner's options, and shows the plan when it fails", async () => {
  const live = await stored(web("v1"));
  expect(web("v1")).toPlanNoChange(live);
  expect(web("v1")).not.toPlanNoChange(undefined);
  expect(web("v1", 3)).toPlanNoChange(live, { ignore: ["spec.replicas"] });
  expect(() => expect(web("v1", 3)).toPlanNoChange(live)).toThrow(
    "Expected Deployment default/web to plan no change. It plans:\n\nupdate\n  ~ spec.replicas: 1 -> 3",
  );
});

test("toPlanRollout tells a new template from other updates", async () => {
  const live = await stored(web("v1"));
  expect(web("v2")).toPlanRollout(live);
  expect(web("v1", 3)).not.toPlanRollout(live);
  expect(() => expect(web("v2")).not.toPlanRollout(live)).toThrow(
    /not to plan a rollout[^]*containers\[name=app\].image: "v1" -> "v2"/,
  );
});

test("a plan that fails passes neither way", () => {
  expect(() => expect(web("v1", -1)).not.toPlanRollout(undefined)).toThrow("spec.replicas");
});

test("a Secret's values stay out of the message", async () => {
  const next = buildSecret("keys", { token: "second" });
  const message = matchers.toPlanNoChange(next, await stored(buildSecret("keys", { token: "first" }))).message();
  expect(message).toContain("data.token");
  expect(message).not.toContain(next.data.token);
});

test("toConverge shows the first failure's trace", async () => {
  await expect({ reconcile: (client: TestClient) => reconcile(client, buildConfigMap("a")) }).toConverge();
  const careless = { reconcile: (client: TestClient) => client.create(buildConfigMap("a")) };
  await expect(careless).not.toConverge();
  await expect(expect(careless).toConverge()).rejects.toThrow(
    /already exists[^]*pass 2\n {4}2 {2}create ConfigMap default\/a \(got AlreadyExists\)/,
  );
});
