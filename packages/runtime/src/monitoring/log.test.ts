import { expect, test } from "@jest/globals";
import { scopedLogger } from "./log.js";

function capture() {
  const lines: [any, string][] = [];
  const write = (fields: object, message: string) => void lines.push([fields, message]);
  return { lines, logger: scopedLogger({ debug: write, info: write, warn: write, error: write }, { name: "a\rb" }) };
}

test("control characters cannot forge a line, from a message, a field, a key or an error", () => {
  const { lines, logger } = capture();
  const forged = "x\n\u001b[2J\u2028";
  const safe = "x\\n\\u001b[2J\\u2028";
  logger.info({ list: [{ [forged]: forged }], err: new Error(forged) }, forged);
  const err = { type: "Error", message: safe, stack: expect.any(Array) };
  expect(lines).toEqual([[{ name: "a\\u000db", list: [{ [safe]: safe }], err }, safe]]);
});

test("a stack is a list of frames, to which the message cannot add one", () => {
  const { lines, logger } = capture();
  logger.error({ err: new Error("no\n    at forged (x.js:1:1)") }, "failed");
  const { stack } = lines[0]![0].err;
  expect(stack[0]).toMatch(/^at .*log\.test\.ts/);
  expect(JSON.stringify(stack)).not.toMatch(/forged|\\n/);
});

test("an error's cause stays out of the log", () => {
  const { lines, logger } = capture();
  logger.error({ err: new Error("failed", { cause: { body: "hunter2" } }) }, "failed");
  expect(JSON.stringify(lines)).not.toContain("hunter2");
});

test("a cyclic field is cut short", () => {
  const { lines, logger } = capture();
  const loop: any = {};
  loop.next = loop;
  logger.warn({ loop }, "loop");
  expect(JSON.stringify(lines)).toContain("nested too deeply");
});
