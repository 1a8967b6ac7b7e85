import { expect, jest, test } from "@jest/globals";
import { defineOperator } from "deploywright/operator";
import { parseCommand } from "./flags.js";
import { jsonLogger } from "./log.js";

const parse = (line) => parseCommand(line.split(" ").filter(Boolean));

test("the defaults are controller-runtime's ports, with an election", () => {
  expect(parse("")).toMatchObject({
    name: "run",
    leaderElect: true,
    namespaces: undefined,
    metrics: { port: 8080 },
    probes: { port: 8081 },
    webhooks: { port: 9443 },
  });
});

test("flags are read as Go programs read them", () => {
  expect(
    parse("--leader-elect -n a --namespace=b,c --metrics-bind-address 0 --health-probe-bind-address=[::1]:9"),
  ).toMatchObject({
    leaderElect: true,
    namespaces: ["a", "b", "c"],
    metrics: undefined,
    probes: { host: "::1", port: 9 },
  });
  expect(parse("run --leader-elect=false").leaderElect).toBe(false);
});

test.each([
  ["--namespce a", /--namespce/],
  ["manifest", /no command "manifest"/],
  ["manifests --image a", /needs one --namespace/],
  ["--image a", /run does not take --image/],
  ["--leader-elect false", /no command "false"/],
  ["--metrics-bind-address 8080", /must be like :8080/],
  ["--namespace=", /--namespace must be the name of a namespace/],
  ["--leader-election-namespace=A/b", /must be the name of a namespace/],
  ["manifests -n a --image a --replicas=", /whole number/],
  ["--log-level loud", /one of debug/],
])("%s is refused", (line, message) => {
  expect(() => parse(line)).toThrow(message);
});

test.each([
  [2, ["--namespce", "a"]],
  [1, ["migrate", `--kubeconfig=${__filename}.absent`]],
])("the exit code is %d for %j", async (code, args) => {
  const write = jest.spyOn(process.stderr, "write").mockReturnValue(true);
  try {
    await defineOperator({ name: "sites", controllers: [] }).main({ args });
    expect([process.exitCode, write.mock.calls]).toEqual([code, [[expect.stringMatching(/^sites: /)]]]);
  } finally {
    process.exitCode = undefined;
    write.mockRestore();
  }
});

test("a log entry is one line of JSON, whatever it holds", () => {
  const lines = [];
  const logger = jsonLogger("info", (line) => lines.push(line));
  const cyclic = {};
  cyclic.self = cyclic;
  logger.debug({}, "hidden");
  logger.error(
    { err: Object.assign(new Error("boom"), { request: { token: "secret" } }), level: "forged" },
    "two\nlines",
  );
  logger.info({ cyclic }, "still said");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { level: "error", msg: "two\nlines", err: { message: "boom", stack: expect.stringContaining("\n") } },
    { msg: "still said" },
  ]);
  expect(lines.join("")).toMatch(/^(?![^]*secret)(.*\n){2}$/);
});
