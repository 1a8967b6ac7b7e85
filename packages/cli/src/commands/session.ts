import type { Readable } from "node:stream";
import type { Client, Clock, Deleter, Lister } from "@deploywright/operations";
import { DEFAULT_TIMEOUT_MS, type Flags } from "../flags/flags.js";
import type { Terminal } from "../output/terminal.js";

/** As `kubectl diff` has them. */
export const EXIT = { ok: 0, found: 1, failed: 2 } as const;

/** A cluster, and how it was chosen. */
export type Connection = {
  readonly client: Client & Deleter & Lister;
  readonly server: string;
  readonly context?: string | undefined;
  readonly namespace: string;
  /** Times the waits. Default: the client's, or the system's. */
  readonly clock?: Clock;
  close(): Promise<void>;
};

/** All that a command needs of the world, but for files. */
export type Host = {
  readonly terminal: Terminal;
  readonly stdin: () => Readable;
  readonly signal?: AbortSignal | undefined;
  readonly connect: (
    flags: Pick<Flags, "kubeconfig" | "context">,
    options: { signal?: AbortSignal | undefined; onWarning?: ((message: string) => void) | undefined },
  ) => Promise<Connection>;
};

/** What a command has while it is connected. */
export type Session = Pick<Connection, "client" | "namespace"> & {
  readonly terminal: Terminal;
  readonly signal: AbortSignal | undefined;
  readonly timing: { readonly timeoutMs: number; readonly signal?: AbortSignal; readonly clock?: Clock };
  readonly wantsJson: boolean;
  /** The errors that have been printed. */
  readonly told: Set<Error>;
};

type Purpose = {
  /** Said with the cluster's name before the first request, such as "Applying to". */
  readonly announce?: string;
  /** The command's results hold the server's warnings, so they are not printed as they come. */
  readonly reportsWarnings?: boolean;
};

/** Connects, runs `work`, and disconnects. */
export async function withSession(
  { terminal, signal, connect }: Host,
  flags: Flags,
  { announce, reportsWarnings }: Purpose,
  work: (session: Session) => Promise<number>,
): Promise<number> {
  const onWarning = reportsWarnings ? undefined : (message: string) => terminal.warning(message);
  const connection = await connect(flags, { signal, onWarning });
  const { client, server, context, clock } = connection;
  const namespace = flags.namespace ?? connection.namespace;
  if (announce) terminal.note(`${announce} ${server} (${context ? `context ${context}, ` : ""}namespace ${namespace})`);
  const timing = { timeoutMs: flags.timeout ?? DEFAULT_TIMEOUT_MS, signal, clock };
  try {
    return await work({
      client,
      namespace,
      terminal,
      signal,
      timing,
      wantsJson: flags.output === "json",
      told: new Set(),
    });
  } finally {
    await connection.close();
  }
}
