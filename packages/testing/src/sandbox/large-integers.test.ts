import { expect, test } from "@jest/globals";
import { LargeIntegers } from "./large-integers.js";

const holder = { apiVersion: "example.com/v1", kind: "Widget", name: "a" };

// Most of these round to a number that another has taken, and the second run is searched in both directions.
test.each([2n ** 53n, 2n ** 58n - 4000n])("a long run of integers from %s keeps its digits", (start) => {
  const text = `[${Array.from({ length: 8000 }, (_, index) => start + BigInt(index)).join(",")}]`;
  const integers = new LargeIntegers();
  const numbers = integers.read(holder, text, JSON.parse(text));
  expect(integers.write(holder, { metadata: { name: "a" } }, numbers) === text).toBe(true);
});
