import { reconcileAll, type ReconcileAllOptions } from "@deploywright/operations";
import type { Flags } from "../flags/flags.js";
import { Progress } from "../output/progress.js";
import { counted } from "../output/wording.js";
import { namedManifests } from "./paths.js";
import { diffOf, printFailure, printResult, printSummary, printWarnings } from "./results.js";
import { EXIT, type Host, withSession } from "./session.js";

export async function apply(host: Host, flags: Flags, operands: readonly string[]): Promise<number> {
  const options = optionsOf(flags);
  const manifests = await namedManifests(host, flags, operands);
  const objects = manifests.map(({ object }) => object);
  return withSession(host, flags, { announce: "Applying to", reportsWarnings: true }, async (session) => {
    const { client, namespace, terminal, timing } = session;
    const outcome = await Progress.during(terminal, `Checking ${counted(objects.length, "object")}`, (progress) =>
      reconcileAll(client, objects, {
        ...options,
        ...timing,
        namespace,
        wait: flags.wait,
        onReadiness: progress.onReadiness,
        onProgress(result, { done, total }) {
          progress.say(result.index === undefined ? "Pruning" : `Applying: ${done} of ${total} done`);
          printResult(session, result, manifests);
        },
      }),
    );
    printSummary(session, outcome, manifests);
    if (outcome.ok && flags.wait && objects.length > 0) terminal.note("Every object is ready", "green");
    return outcome.ok ? EXIT.ok : EXIT.failed;
  });
}

export async function diff(host: Host, flags: Flags, operands: readonly string[]): Promise<number> {
  const options = optionsOf(flags);
  const manifests = await namedManifests(host, flags, operands);
  const objects = manifests.map(({ object }) => object);
  return withSession(host, flags, { announce: "Comparing with", reportsWarnings: true }, async (session) => {
    const { client, namespace, terminal, timing } = session;
    const outcome = await Progress.during(terminal, `Checking ${counted(objects.length, "object")}`, (progress) =>
      reconcileAll(client, objects, {
        ...options,
        ...timing,
        namespace,
        dryRun: true,
        onProgress: (_, { done, total }) => progress.say(`Checking: ${done} of ${total} done`),
      }),
    );
    const results = [...outcome.results, ...outcome.pruned];
    for (const result of session.wantsJson ? [] : results) {
      if (!result.error && result.action !== "none") terminal.print(`${diffOf(terminal, result)}\n`);
    }
    for (const result of results) printWarnings(terminal, result);
    for (const result of results) printFailure(session, result, manifests);
    printSummary(session, outcome, manifests);
    if (!outcome.ok) return EXIT.failed;
    return results.some(({ action }) => action !== "none") ? EXIT.found : EXIT.ok;
  });
}

function optionsOf({ set, prune, takeOver, recreate, triggers }: Flags): ReconcileAllOptions {
  if (prune && set === undefined) throw new Error("--prune needs --set NAME, to know which objects are its own");
  return {
    set,
    prune,
    takeOver,
    onImmutable: recreate ? "recreate" : "fail",
    rolloutTriggers: triggers ? "auto" : undefined,
    check: "server",
    stopOnError: true,
  };
}
