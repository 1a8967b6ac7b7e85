import { expect, test } from "@jest/globals";
import { withoutIds } from "./ids.js";

test("a short id is not seen inside a uid or a longer number", () => {
  const ids = new Map([
    ["b-2", "<bucket>"],
    ["543", "<volume>"],
  ]);
  const uid = "9050bb6b-2991-470b-8283-a13a96fe543c";
  expect(withoutIds(`${uid} b-2 disk543:5432`, ids)).toBe(`${uid} <bucket> disk<volume>:5432`);
});
