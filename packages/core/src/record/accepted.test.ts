import { findAccepted, writeAccepted } from "./accepted.js";

const digests = (count: number): string[] => Array.from({ length: count }, (_, i) => String(i).padStart(8, "0"));

test("lists each digest, in a format that later releases must read", () => {
  expect(writeAccepted(["bbbbbbbb", "aaaaaaaa"])).toBe("1:aaaaaaaa,bbbbbbbb");
  expect([...findAccepted("1:aaaaaaaa,bbbbbbbb", ["bbbbbbbb", "cccccccc"])]).toEqual(["bbbbbbbb"]);
  expect(findAccepted("2:aaaaaaaa", ["aaaaaaaa"]).size).toBe(0);
});

test("many digests become one, which accepts all of them or none", () => {
  const text = writeAccepted(digests(5000))!;
  expect(text.length).toBeLessThan(20);
  expect([findAccepted(text, digests(5000)).size, findAccepted(text, digests(4999)).size]).toEqual([5000, 0]);
});
