import { expect, test } from "@jest/globals";
import { checkSelectorCompatibility, isSelectorCompatible } from "./compatibility.js";

const web = { matchLabels: { app: "web" } };
const versioned = { matchLabels: { app: "web", version: "1" } };
const among = (key: string, ...values: string[]) => ({ matchExpressions: [{ key, operator: "In", values }] });

test.each<[string, any, any, boolean, boolean]>([
  ["the same labels in another order", { matchLabels: { version: "1", app: "web" } }, versioned, true, true],
  ["empty parts", { ...web, matchExpressions: [] }, { ...web, matchExpressions: null }, true, true],
  ["a plain map", { app: "web" }, web, true, true],
  ["a dropped label", web, versioned, false, true],
  ["an added label", versioned, web, false, false],
  ["a changed value", { app: "db" }, { app: "web" }, false, false],
  ["an added expression", { ...web, ...among("tier", "a") }, web, false, false],
  ["an equivalent rewrite", among("app", "web"), web, false, true],
  ["reordered values", among("tier", "a", "b"), among("tier", "b", "a"), false, true],
  ["fewer values", among("tier", "a"), among("tier", "a", "b"), false, false],
  ["no old selector", web, undefined, false, false],
  ["no new selector", undefined, web, false, true],
  ["neither", undefined, undefined, true, true],
  ["a key that objects inherit", { constructor: "a" }, web, false, false],
  ["a malformed selector", { matchLabels: [1] }, web, false, false],
])("%s", (_, next, current, immutable, subset) => {
  expect(isSelectorCompatible(next, current)).toBe(immutable);
  expect(isSelectorCompatible(next, current, { rule: "subset" })).toBe(subset);
});

test("the error has code 400 and names both selectors", () => {
  expect(checkSelectorCompatibility(versioned, web, { rule: "subset" })).toMatchObject({
    left: { code: 400, field: "spec.selector", message: expect.stringContaining('"app=web" to "app=web,version=1"') },
  });
});

test("an unknown rule is refused", () => {
  expect(checkSelectorCompatibility(web, web, { rule: "loose" as any })).toMatchObject({ left: { field: "rule" } });
});
