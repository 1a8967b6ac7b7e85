import { expect, test } from "@jest/globals";
import { ageOf } from "@deploywright/model";
import { compileJsonPath } from "./json-path.js";

const object = { map: { "a.b/c": 1 }, list: [{ n: 1, type: "A" }, { n: 2, type: "B)", on: true }, { n: 3 }] };

test.each<[string, unknown[]]>([
  [".map.a\\.b/c", [1]],
  [".map.*", [1]],
  ["['list'][0].n", [1]],
  [".list[*].type", ["A", "B)"]],
  [".list[-1].n", [3]],
  [".list[1:].n", [2, 3]],
  [".list[0,2].n", [1, 3]],
  ["..n", [1, 2, 3]],
  ['.list[?(@.type=="B)")].n', [2]],
  [".list[?(@.type != 'A')].n", [2]],
  [".list[?(@.n>=2)].n", [2, 3]],
  [".list[?(@.on==true)].n", [2]],
  [".list[?(@.on)].n", [2]],
  [".constructor", []],
  [".list[x]", []],
  [".list[", []],
])("%s finds %j", (path, found) => expect(compileJsonPath(path)(object)).toEqual(found));

test.each([
  [-5, "<invalid>"],
  [-1, "0s"],
  [119, "119s"],
  [120, "2m"],
  [200, "3m20s"],
  [10_799, "179m"],
  [11_100, "3h5m"],
  [180_000, "2d2h"],
  [800 * 86_400, "2y70d"],
])("an age of %i s is %s", (seconds, shown) => expect(ageOf("1970-01-01T00:00:00Z", seconds * 1000)).toBe(shown));
