// With no arguments, a tour on a cluster in memory. With --kubeconfig, a small deploy tool: see --help.
import { run } from "./cli.js";
import { terminalOf } from "./terminal.js";

const interrupted = new AbortController();
process.once("SIGINT", () => interrupted.abort(new Error("interrupted")));

void run(process.argv.slice(2), terminalOf(process.stdout, process.stderr, process.env), interrupted.signal).then(
  (exitCode) => (process.exitCode = exitCode),
);
