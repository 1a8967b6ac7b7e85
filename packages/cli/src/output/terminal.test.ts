import { expect, test } from "@jest/globals";
import { Terminal } from "./terminal.js";

function written(isTTY: boolean, variables: object, use: (terminal: Terminal) => void): string {
  let text = "";
  const stream = { isTTY, columns: 10, write: (more: string) => (text += more) };
  use(new Terminal(stream, stream, variables));
  return text;
}

test("colour is for terminals that want it, and other people's text cannot bring its own", () => {
  const print = (terminal: Terminal) => terminal.line("a\n\u001b[2J\u009b", "red");
  const plain = "a\\n\\u001b[2J\\u009b";
  expect([written(false, {}, print), written(true, { NO_COLOR: "1" }, print)]).toEqual([`${plain}\n`, `${plain}\n`]);
  expect(written(true, {}, print)).toBe(`\u001b[31m${plain}\u001b[0m\n`);
});

test("JSON keeps its value, and cannot steer a terminal", () => {
  const text = written(true, {}, (terminal) => terminal.json({ name: "\u009b\n\u202e" }));
  expect([JSON.parse(text), /[\u009b\u202e]/.test(text)]).toEqual([{ name: "\u009b\n\u202e" }, false]);
});

test("a status stays below the last line of a terminal, and is nowhere else", () => {
  const use = (terminal: Terminal) => {
    terminal.showStatus(["a long status"]);
    terminal.line("done");
    terminal.showStatus([]);
  };
  const status = "\u001b[?7la long s…\n\u001b[?7h";
  const erase = "\r\u001b[1A\u001b[J";
  expect(written(true, { NO_COLOR: "1" }, use)).toBe(`${status}${erase}done\n${status}${erase}`);
  expect([written(false, {}, use), written(true, { TERM: "dumb" }, use)]).toEqual(["done\n", "done\n"]);
});
