import { expect, test } from "@jest/globals";
import { tellStory } from "./story.js";

test("the story ends on a rollback to the last good image", async () => {
  const lines: string[] = [];
  await tellStory((line) => lines.push(line));
  const versions = lines
    .filter((line) => /^ +web-/.test(line))
    .map((line) => line.trim().split(/ +/).slice(0, 5).join(" "));
  expect(versions.slice(-4)).toEqual([
    "web-1 Complete 0 pods registry.example/web:1.0",
    "web-2 Complete 0 pods registry.example/web:1.0",
    "web-3 Failed 0 pods registry.example/web:broken",
    "web-4 Complete 4 pods registry.example/web:1.0",
  ]);
});
