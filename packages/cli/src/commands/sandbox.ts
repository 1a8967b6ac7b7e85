import { once } from "node:events";
import { createTestCluster } from "@deploywright/testing";
import type { Flags } from "../flags/flags.js";
import { EXIT, type Host } from "./session.js";

const NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];
const FORGET_CALLS_MS = 10_000;

/** Serves an empty cluster until the command is interrupted, which is how it is meant to end. */
export async function sandbox(
  { terminal, signal = new AbortController().signal }: Host,
  flags: Flags,
): Promise<number> {
  const objects = NAMESPACES.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } }));
  const cluster = createTestCluster({ objects, startTime: Date.now() });
  // Nobody reads the call log here, and it would grow for as long as this runs.
  const forgetting = setInterval(() => cluster.clearCalls(), FORGET_CALLS_MS);
  try {
    const { kubeconfig, server } = await cluster.serve();
    if (flags.output === "json") terminal.json({ kubeconfig, server });
    else {
      terminal.note(`A sandbox is running at ${server}. Ctrl-C ends it, and all that it holds. In another terminal:`);
      terminal.line(`export KUBECONFIG=${shellWord(kubeconfig)}`, "bold");
      terminal.note("kubectl get namespaces");
    }
    if (!signal.aborted) await once(signal, "abort");
    return EXIT.ok;
  } finally {
    clearInterval(forgetting);
    await cluster.close();
  }
}

const shellWord = (text: string): string => (/^[\w/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
