import { restoreDigits } from "./large-integers.js";

// Both round to the same number.
const A = "1234567890123456789";
const B = "1234567890123456790";

function rewritten(stored: string, edit: (value: any) => unknown): string {
  const value = JSON.parse(stored);
  edit(value);
  return restoreDigits(JSON.stringify(value), stored);
}

test.each<[string, string, (value: any) => unknown, string]>([
  ["beside an edit", `{"a":${A},"b":${B}}`, (v) => (v.c = 1), `{"a":${A},"b":${B},"c":1}`],
  [
    "at the ends of int64",
    "[9223372036854775807,-9223372036854775808,9007199254740993]",
    () => {},
    "[9223372036854775807,-9223372036854775808,9007199254740993]",
  ],
  ["when copied elsewhere", `{"a":${A}}`, (v) => (v.b = [v.a]), `{"a":${A},"b":[${A}]}`],
  ["in a list that grows", `[${A},${B}]`, (v) => v.push(1), `[${A},${B},1]`],
  [
    "in items that move",
    `[{"k":1,"id":${A}},{"k":2,"id":${B}}]`,
    (v) => v.reverse(),
    `[{"k":2,"id":${B}},{"k":1,"id":${A}}]`,
  ],
  [
    "in a named item that is edited to look like its neighbour",
    `[{"name":"a","x":1,"y":1,"id":${A}},{"name":"b","x":2,"y":2,"id":${B}}]`,
    (v) => v.shift() && Object.assign(v[0], { x: 1, y: 1 }),
    `[{"name":"b","x":1,"y":1,"id":${B}}]`,
  ],
  [
    "under any key, beside text that looks like one",
    `{"__proto__":${A},"s":"\\":${B},"}`,
    () => {},
    `{"__proto__":${A},"s":"\\":${B},"}`,
  ],
  ["but not once the number is changed", `{"a":${A}}`, (v) => (v.a = 2e18), '{"a":2000000000000000000}'],
])("stored digits are kept %s", (_, stored, edit, expected) => {
  expect(rewritten(stored, edit)).toBe(expected);
});

test("a number that could be either of two is refused", () => {
  expect(() => rewritten(`{"ids":[${A},${B}]}`, (value) => value.ids.shift())).toThrow(
    /^ids\[0\] is an integer past 2\^53/,
  );
});
