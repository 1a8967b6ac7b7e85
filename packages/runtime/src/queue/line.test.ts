import { expect, test } from "@jest/globals";
import { Line } from "./line.js";

function lineOf(low: string, normal: string) {
  const line = new Line();
  for (const key of low) line.add(key, "low");
  for (const key of normal) line.add(key, "normal");
  return line;
}

test("normal keys go first, and a key rises in priority but never falls", () => {
  const line = lineOf("abc", "xc");
  line.add("x", "low");
  expect(Array.from({ length: 5 }, () => line.take())).toEqual(["x", "c", "a", "b", undefined]);
});

test("a key that always comes back takes turns with the low ones", () => {
  const line = lineOf("abc", "");
  const taken = Array.from({ length: 7 }, () => (line.add("x", "normal"), line.take()));
  expect(taken.join("")).toBe("xaxbxcx");
});

test("an endless stream of new keys does not starve the low ones", () => {
  const line = lineOf("a", "");
  const taken = Array.from({ length: 200 }, (_, i) => (line.add(String(i), "normal"), line.take()));
  expect(taken.indexOf("a")).toBe(100);
});
