import { redactSecret } from "./secret.js";

const secret = (value: unknown) => ({ apiVersion: "v1", kind: "Secret", stringData: { key: value } });

test.each([
  ["as it is", "hunter2", "got hunter2!", "got [redacted]!"],
  ["in base64", "pässword", "got cMOkc3N3b3Jk", "got [redacted]"],
  ["escaped as JSON", 'a"b<c\nd', 'got "a\\"b<c\\nd"', 'got "[redacted]"'],
  ["escaped as Go's JSON", "ab<cd>", "got ab\\u003ccd\\u003e", "got [redacted]"],
  ["one line of it", "user=admin\npass=hunter2\n", "bad line pass=hunter2", "bad line [redacted]"],
  ["as Go's bytes", "hi", "got []byte{0x68, 0x69} or [104 105]", "got [redacted] or [redacted]"],
  ["when it is a number", 123456, "cannot use 123456", "cannot use [redacted]"],
  ["when it is short, but only standing alone", "a", 'value "a" is invalid', 'value "[redacted]" is invalid'],
])("hides a value %s", (_, value, text, expected) => {
  expect(redactSecret(text, secret(value))).toBe(expected);
});

test("leaves what is said of other kinds", () => {
  expect(redactSecret("got hunter2", { ...secret("hunter2"), kind: "ConfigMap" })).toBe("got hunter2");
});

test.each(["hunter2", "hunter22", "hunter222", "pässwörd 😀"])(
  "hides %s when the Secret holds it in base64",
  (value) => {
    const data = { key: Buffer.from(value).toString("base64") };
    expect(redactSecret(`got ${value}!`, { apiVersion: "v1", kind: "Secret", data })).toBe("got [redacted]!");
  },
);
