import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { isLeft, normalize, plan, validate } from "deploywright";
import { generateLists, KINDS } from "../../scripts/field-table/lists.js";
import { disagreement } from "../support/built-in-kinds.js";
import { readVectors } from "../support/vectors.js";

const cases = readVectors("built-in-kinds").map((recorded) => ({
  ...recorded,
  previous: recorded.old && normalize(recorded.old),
}));
const namesOf = (found: { name: string }[]): string[] => found.map(({ name }) => name);

describe("against kube-apiserver's recorded answers", () => {
  test("every normal form and immutable change is known, and nothing valid is refused", () => {
    expect(cases.flatMap((answer) => (disagreement(answer) ? [[answer.name, disagreement(answer)]] : []))).toEqual([]);
  });

  test("few invalid objects pass", () => {
    const missed = cases.filter(
      ({ object, previous, invalid }) => invalid && validate(object, { previous }).length === 0,
    );
    expect(namesOf(missed)).toEqual([
      "ValidatingAdmissionPolicy bad-value spec.validations[0].expression",
      "CustomResourceDefinition bad-value spec.versions[0].schema.openAPIV3Schema.properties.size.default",
      "DeviceClass bad-value spec.selectors[0].cel.expression",
      "StorageClass empty allowedTopologies[0].matchLabelExpressions",
    ]);
  });

  test.each(["shared", "exclusive"] as const)("a plan in %s mode changes nothing in what the server stored", (mode) => {
    const changed = cases.filter(({ name, object, old, stored }) => {
      if (!stored || old || name.includes("unknown-field")) return false;
      const planned = plan(object, stored, { mode });
      return isLeft(planned) || planned.right.changes.length > 0;
    });
    expect(namesOf(changed)).toEqual([]);
  });

  test("a plan refuses a changed immutable field as Immutable", () => {
    const changes = cases.filter(({ name, immutable }) => immutable && name.includes("update-changed"));
    const missed = changes.filter(
      ({ object, previous }) => (plan(object, previous, { mode: "exclusive" }) as any).left?.reason !== "Immutable",
    );
    expect([changes.length > 60, namesOf(missed)]).toEqual([true, []]);
  });
});

test("every kind's folder is listed", () => {
  for (const [path, text] of generateLists()) expect(readFileSync(path, "utf8")).toBe(text);
  const list = readFileSync(join(KINDS, "index.ts"), "utf8");
  const files = readdirSync(KINDS, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith("/kind.ts"));
  expect(files.filter((file) => !list.includes(`./${file.replace(/ts$/, "js")}`))).toEqual([]);
});
