import { describe, expect, test } from "@jest/globals";
import {
  canTrigger,
  decodeDeploymentConfig,
  makeDeployment,
  resolveImages,
  startVersion,
  triggeredByDifferentImage,
  unwrap,
} from "deploywright";
import fc from "fast-check";
import { configAt, deepFreeze, imageTrigger, stream, template } from "../../../test/support/deployment-configs.js";
import { readVectors } from "../../../test/support/vectors.js";

describe("canTrigger", () => {
  test.each(readVectors("can-trigger"))("$name", ({ input, expected }) => {
    const { waitingFor, ...decision } = canTrigger(deepFreeze(input.config), deepFreeze(input.previous));
    expect(decision).toEqual({ canTrigger: expected.canTrigger, causes: expected.causes });
    expect(waitingFor.length > 0).toBe(expected.waiting === true);
  });

  test("without a previous config, only version 0 triggers", () => {
    expect(canTrigger(configAt(0), undefined).canTrigger).toBe(true);
    expect(
      canTrigger(configAt(3, { triggers: [imageTrigger("web:1", { lastTriggeredImage: "a" })] }), undefined).canTrigger,
    ).toBe(false);
  });

  test("absent and null triggers mean ConfigChange, and an empty list means none", () => {
    const answers = [undefined, null, []].map((triggers) => canTrigger(configAt(0, { triggers })).canTrigger);
    expect(answers).toEqual([true, true, false]);
  });

  test("names each awaited tag once, manual ones too", () => {
    const triggers = [
      { type: "ConfigChange" },
      imageTrigger("web:1", { automatic: false }),
      imageTrigger("db:15", {}, { namespace: "shared" }),
      imageTrigger("web:1"),
    ];
    expect(canTrigger(configAt(0, { triggers }))).toEqual({
      canTrigger: false,
      causes: [],
      waitingFor: ["web:1", "shared/db:15"],
    });
  });

  test("spelling out a tag's namespace or kind starts nothing", () => {
    const following = (name: string, from: object) =>
      configAt(2, { triggers: [imageTrigger(name, { lastTriggeredImage: "a" }, from)] });
    expect(
      canTrigger(following("web:latest", { namespace: "prod" }), following("web", { kind: "ImageStream" })).canTrigger,
    ).toBe(false);
  });

  test("adding a manual trigger beside an automatic one starts nothing", () => {
    const automatic = imageTrigger("web:1", { lastTriggeredImage: "a" });
    const manual = imageTrigger("db:1", { automatic: false, lastTriggeredImage: "b" });
    expect(
      canTrigger(configAt(2, { triggers: [automatic, manual] }), configAt(2, { triggers: [automatic] })).canTrigger,
    ).toBe(false);
  });

  test("answers for a config that a CRD stored unchecked", () => {
    const broken = configAt(2, {
      triggers: [null, { type: "ImageChange" }, imageTrigger("", {}, { name: 5 }), { type: "ConfigChange" }],
      template: 7,
    });
    expect(canTrigger(broken, broken).canTrigger).toBe(false);
    expect(canTrigger(broken, configAt(2)).causes).toEqual([{ type: "ConfigChange" }]);
  });
});

describe("triggeredByDifferentImage", () => {
  const previous = configAt(1, {
    triggers: [
      imageTrigger("a:1", { lastTriggeredImage: "one" }, { namespace: "prod" }),
      imageTrigger("b:1", { lastTriggeredImage: "two" }),
      imageTrigger("a:1", { lastTriggeredImage: "three" }, { namespace: "lib" }),
    ],
  });
  test.each([
    ["prod", "b:1", "two", false],
    ["prod", "b:1", "one", true],
    ["lib", "a:1", "three", false],
    ["lib", "a:1", "one", true],
    [undefined, "a:1", "new", true],
    ["lib", "b:1", "new", false],
  ])("%s/%s at %s: %s", (namespace, name, lastTriggeredImage, expected) => {
    expect(triggeredByDifferentImage({ from: { namespace, name }, lastTriggeredImage }, previous)).toBe(expected);
  });
});

describe("after a triggered version is made, nothing triggers again", () => {
  const tag = fc.record({ namespace: fc.constantFrom("prod", "lib"), name: fc.constantFrom("a:1", "a:2", "b:1") });
  const trigger = fc
    .tuple(tag, fc.boolean(), fc.constantFrom("x", "y"))
    .map(([from, automatic, lastTriggeredImage]) => imageTrigger(from.name, { automatic, lastTriggeredImage }, from));
  const spec = (triggers: fc.Arbitrary<any[]>) =>
    fc.record({
      triggers: fc
        .tuple(triggers, fc.boolean())
        .map(([images, onChange]) => (onChange ? [...images, { type: "ConfigChange" }] : images)),
      template: fc
        .tuple(fc.constantFrom("web:1", " web:2 "), fc.constantFrom("0.5", "500m", 1))
        .map(([image, cpu]) => template(image, { resources: { requests: { cpu } }, env: [] })),
    });
  const streams = ["prod", "lib"].flatMap((namespace) =>
    ["a", "b"].map((name) => stream(name, { 1: `${namespace}/${name}@1` }, namespace)),
  );
  const deployed = (config: any) => unwrap(decodeDeploymentConfig(unwrap(makeDeployment(config))));

  test("by canTrigger, with one trigger for each tag", () => {
    const distinct = spec(
      fc.uniqueArray(trigger, { selector: (one) => JSON.stringify(one.imageChangeParams.from), maxLength: 4 }),
    );
    const property = fc.property(distinct, distinct, fc.nat(3), (before, after, version) => {
      const { config } = unwrap(resolveImages(configAt(version, after), streams));
      const next = unwrap(startVersion(config, { previous: configAt(version, before) }));
      fc.pre(next.started);
      expect(canTrigger(next.config, deployed(next.config)).canTrigger).toBe(false);
    });
    fc.assert(property, { seed: 3, numRuns: 200 });
  });

  test("by startVersion, even with two triggers that hold different images of one tag", () => {
    const property = fc.property(spec(fc.array(trigger, { maxLength: 5 })), (any) => {
      const { config } = unwrap(startVersion(configAt(1, any), { force: true }));
      expect(unwrap(startVersion(config, { previous: deployed(config) })).started).toBe(false);
    });
    fc.assert(property, { seed: 3, numRuns: 200 });
  });
});
