import { unwrap } from "@deploywright/model";
import { deploymentOf, objectOf } from "../../../../test/support/objects.js";
import { plan, triggerSourceRefs } from "./plan.js";

const web = deploymentOf("web");
const secret = (fields, uid = "u1") => objectOf("v1", "Secret", "db", { ...fields, metadata: { uid } });
const config = (fields) => objectOf("v1", "ConfigMap", "conf", fields);
const rolloutTriggers = [
  { name: "db", secretName: "db" },
  { name: "conf", configMapName: "conf" },
];
const sources = [secret({ stringData: { a: "1" } }), config({ data: { a: "1", b: "2" } })];
const live = (unwrap(plan(web, undefined, { rolloutTriggers, sources })) as any).body;

test.each([
  ["nothing", sources[0], false],
  ["the spelling of a Secret", secret({ data: { a: "MQ==" } }), false],
  [
    "a label and the order of keys",
    config({ metadata: { labels: { chart: "2" }, uid: "u9" }, data: { b: "2", a: "1" } }),
    false,
  ],
  ["a Secret's value", secret({ stringData: { a: "2" } }), true],
  ["a Secret's uid", secret({ stringData: { a: "1" } }, "u2"), true],
  ["binaryData", config({ data: { a: "1", b: "2" }, binaryData: { c: "AA==" } }), true],
  ["where one value ends", config({ data: { a: "1b2" } }), true],
])("rolls the pods only if the content changes: %s", (_, changed, rollout) => {
  expect(unwrap(plan(web, live, { rolloutTriggers, sources: [changed, ...sources] }))).toMatchObject({
    action: rollout ? "update" : "none",
    rollout,
  });
});

test("a missing source is a retryable error, or counts as absent", () => {
  const elsewhere = { ...sources[0], metadata: { name: "db", namespace: "other" } };
  const options = { rolloutTriggers, sources: [elsewhere, sources[1]] };
  expect((plan(web, undefined, options) as any).left).toMatchObject({
    retryable: true,
    message: expect.stringContaining("Secret default/db"),
  });
  expect(unwrap(plan(web, live, { ...options, onMissingSource: "empty" })).changes).toMatchObject([
    { after: "absent" },
  ]);
});

test("a trigger that is dropped takes its annotation along", () => {
  expect(unwrap(plan(web, live)).changes.map((change) => "after" in change)).toEqual([false, false]);
});

test.each([
  [{ name: "a" }],
  [{ name: "a", secretName: "b", configMapName: "c" }],
  [{ name: "a b", secretName: "b" }],
  [{ name: "a", secretName: "../b" }],
])("a malformed trigger is refused: %j", (trigger) => {
  expect((plan(web, undefined, { rolloutTriggers: [trigger] as any }) as any).left.field).toMatch(
    /^rolloutTriggers\[0\]/,
  );
});

describe('"auto"', () => {
  const long = `${"n".repeat(70)}.x`;
  const user = deploymentOf("web", {
    container: {
      env: [{ name: "A", valueFrom: { secretKeyRef: { name: "env", key: "k", optional: true } } }],
      envFrom: [{ configMapRef: { name: "from", optional: true } }],
    },
    pod: {
      initContainers: [
        {
          name: "init",
          image: "i",
          envFrom: [{ secretRef: { name: "env" } }, { secretRef: { name: "init", optional: true } }],
        },
      ],
      imagePullSecrets: [{ name: "pull" }],
      volumes: [
        { name: "a", secret: { secretName: long, optional: true } },
        { name: "b", configMap: { name: "volume", optional: true } },
        {
          name: "c",
          projected: {
            sources: [{ secret: { name: "p", optional: true } }, { configMap: { name: "p", optional: true } }],
          },
        },
      ],
    },
  });

  test("finds every reference whose content reaches the pod, in a custom kind too", () => {
    for (const desired of [user, { ...user, apiVersion: "example.com/v1", kind: "Rollout" }]) {
      const found = unwrap(triggerSourceRefs(desired, { rolloutTriggers: "auto" })).map(
        ({ kind, name }) => `${kind} ${name}`,
      );
      expect(found.sort()).toEqual([
        "ConfigMap from",
        "ConfigMap p",
        "ConfigMap volume",
        "Secret env",
        "Secret init",
        `Secret ${long}`,
        "Secret p",
      ]);
    }
  });

  test("needs a source unless every reference to it is optional", () => {
    expect((plan(user, undefined, { rolloutTriggers: "auto" }) as any).left.message).toContain("Secret default/env");
    const { body } = unwrap(
      plan(user, undefined, { rolloutTriggers: "auto", sources: [objectOf("v1", "Secret", "env")] }),
    ) as any;
    expect(Object.keys(body.spec.template.metadata.annotations)).toHaveLength(7);
  });
});
