import { readFileSync } from "node:fs";
import { createKubernetesClient, loadKubeConfig } from "@deploywright/kubernetes";
import { unwrap } from "@deploywright/model";
import type { Logger } from "@deploywright/operations";
import { formatManifests } from "@deploywright/yaml";
import { migrateKind } from "../kind/migrate.js";
import { manifestsOf } from "../manifests/manifests.js";
import type { Parts } from "../parts.js";
import { type Access, type Command, parseCommand, usageOf } from "./flags.js";
import { jsonLogger } from "./log.js";
import { serve } from "./serve.js";

/** What an operator's `main` takes. */
export type MainOptions = {
  /** Default: the process's arguments. */
  readonly args?: readonly string[];
  /** Such as a pino logger. Default: lines of JSON on standard output. */
  readonly logger?: Logger;
};

/** How long the program has to end by itself after a drain, before its open handles are cut. */
const EXIT_GRACE_MS = 2000;

/** Is the process: it alone reads the command line, hears signals and sets the exit code. */
export async function main(parts: Parts, { args = process.argv.slice(2), logger }: MainOptions = {}): Promise<void> {
  const fail = (error: unknown, code: number): void => {
    process.stderr.write(`${parts.name}: ${(error as Error).message}\n`);
    process.exitCode = code;
  };
  let command: Command;
  try {
    command = parseCommand(args);
    if (command.name === "help") process.stdout.write(usageOf(parts.name));
    if (command.name === "manifests") printManifests(parts, command);
  } catch (error) {
    return fail(error, 2);
  }
  if (command.name === "migrate") await migrate(parts, command.access).catch((error: unknown) => fail(error, 1));
  if (command.name !== "run") return;

  logger ??= jsonLogger(command.logLevel, (line) => process.stdout.write(line));
  const shutdown = new AbortController();
  const onSignal = (signal: string): void => {
    if (shutdown.signal.aborted) process.exit(1);
    logger?.info({ signal }, "Draining. A second signal ends the process at once");
    shutdown.abort();
  };
  process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
  try {
    await serve(parts, command, logger, shutdown.signal);
    setTimeout(() => process.exit(), EXIT_GRACE_MS).unref();
  } catch (err) {
    logger.error({ err }, `The operator cannot go on: ${(err as Error).message}`);
    // At once: work that outlived its lease may still be running.
    process.exit(1);
  } finally {
    process.off("SIGTERM", onSignal).off("SIGINT", onSignal);
  }
}

function printManifests(parts: Parts, { outside, ...options }: Command & { name: "manifests" }): void {
  const webhooks = outside && { url: outside.url, ca: readFileSync(outside.caFile, "utf8") };
  process.stdout.write(unwrap(formatManifests(manifestsOf(parts, { ...options, webhooks }))));
}

async function migrate({ kinds }: Parts, access: Access): Promise<void> {
  const client = createKubernetesClient(loadKubeConfig(access));
  try {
    for (const kind of kinds) {
      const count = await migrateKind(client, kind);
      process.stdout.write(`${kind.crd.metadata.name}: ${count} stored as ${kind.options.version}\n`);
    }
  } finally {
    await client.close();
  }
}
