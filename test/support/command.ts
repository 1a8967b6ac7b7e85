import { Readable } from "node:stream";
import { type Connection, type Host, run, Terminal } from "@deploywright/cli";

export type Ran = { code: number; stdout: string; stderr: string };

type Setting = Partial<Pick<Connection, "client" | "clock">> & { signal?: AbortSignal; isTTY?: boolean };

/** Runs a command line in this process, with text or objects on standard input. Without a client it must not connect. */
export async function command(
  line: string | string[],
  input: string | object[] = "",
  { client, clock, signal, isTTY }: Setting = {},
): Promise<Ran> {
  const written = { stdout: "", stderr: "" };
  const stream = (name: keyof typeof written) => ({ isTTY, write: (text: string) => (written[name] += text) });
  const text = typeof input === "string" ? input : input.map((object) => JSON.stringify(object)).join("\n---\n");
  const host: Host = {
    terminal: new Terminal(stream("stdout"), stream("stderr")),
    stdin: () => Readable.from([text]),
    signal,
    async connect({ context }) {
      if (!client) throw new Error("connected");
      return { client, clock, context, server: "memory", namespace: "default", close: async () => {} };
    },
  };
  return { code: await run(typeof line === "string" ? line.split(" ") : line, host), ...written };
}
