import { describeRef, type Readiness, readinessOf, type Ref } from "@deploywright/model";
import { deleteSet, type ListedSet, listSets, mapLimited, readObject, waitForReady } from "@deploywright/operations";
import type { Flags } from "../flags/flags.js";
import { Progress } from "../output/progress.js";
import type { Color, Terminal } from "../output/terminal.js";
import { messageOf, table } from "../output/wording.js";
import { printResult, printSummary } from "./results.js";
import { EXIT, type Host, type Session, withSession } from "./session.js";

type Member = Readiness & { readonly ref: Ref };

const READS_AT_ONCE = 8;
const COLORS: Record<string, Color> = { progressing: "yellow", terminating: "yellow", failed: "red" };

export function list(host: Host, flags: Flags): Promise<number> {
  return withSession(host, flags, {}, async ({ client, namespace, terminal, signal, wantsJson }) => {
    const sets = await listSets(client, { namespace: flags.allNamespaces ? undefined : namespace, signal });
    printSetWarnings(terminal, sets);
    const rows = sets.map(({ namespace, set, members }) => [namespace, set, String(members.length)]);
    if (wantsJson) terminal.json(sets);
    else if (sets.length > 0) for (const row of table([["NAMESPACE", "SET", "MEMBERS"], ...rows])) terminal.line(row);
    else terminal.note(flags.allNamespaces ? "No sets" : `No sets in the namespace ${namespace}. -A looks in all.`);
    return EXIT.ok;
  });
}

/** A member that is still on its way is no error, unless a wait for it ends. One that has failed is. */
export function setStatus(host: Host, flags: Flags): Promise<number> {
  const { set } = flags;
  if (set === undefined) throw new Error("status takes --set NAME, or a workload's NAME or KIND/NAME");
  return withSession(host, flags, {}, async (session) => {
    const { client, namespace, terminal, signal, wantsJson } = session;
    const sets = await listSets(client, { namespace, set, signal });
    if (sets.length === 0) throw new Error(`There is no set ${namespace}/${set}`);
    printSetWarnings(terminal, sets);
    const refs = sets.flatMap(({ members }) => members);
    const hasWaited = !flags.wait || (await awaitMembers(session, refs));
    const members = (await mapLimited(refs, READS_AT_ONCE, (ref) => readMember(session, ref))).flat();
    const ready = members.filter(({ state }) => state === "ready").length;
    if (wantsJson) terminal.json({ set, namespace, ready: ready === members.length, members });
    else {
      const rows = members.map(({ ref, state, message }) => [describeRef(ref), state, message]);
      table([["OBJECT", "STATE", "MESSAGE"], ...rows]).forEach((row, at) =>
        terminal.line(row, COLORS[members[at - 1]?.state ?? ""]),
      );
      terminal.line(`${ready} of ${members.length} ready`, "bold");
    }
    return hasWaited && !members.some(({ state }) => state === "failed") ? EXIT.ok : EXIT.failed;
  });
}

async function awaitMembers({ client, terminal, timing, signal }: Session, refs: readonly Ref[]): Promise<boolean> {
  try {
    await Progress.during(terminal, "Waiting", ({ onReadiness }) =>
      waitForReady(client, refs, { ...timing, onProgress: onReadiness }),
    );
    return true;
  } catch (error) {
    signal?.throwIfAborted();
    terminal.error(messageOf(error));
    return false;
  }
}

async function readMember({ client, signal }: Session, ref: Ref): Promise<Member[]> {
  const live = await readObject(client, ref, { signal });
  return live ? [{ ref, ...readinessOf(live, { now: Date.now() }) }] : [];
}

function printSetWarnings(terminal: Terminal, sets: readonly ListedSet[]): void {
  for (const { namespace, set, warnings = [] } of sets)
    for (const warning of warnings) terminal.warning(`set ${namespace}/${set}: ${warning}`);
}

export function remove(host: Host, flags: Flags): Promise<number> {
  const { set, wait } = flags;
  if (set === undefined) throw new Error("delete needs --set NAME. See deploywright list.");
  return withSession(host, flags, { announce: "Deleting from" }, async (session) => {
    const { client, namespace, terminal, timing } = session;
    const outcome = await Progress.during(terminal, "Deleting", (progress) =>
      deleteSet(client, {
        ...timing,
        set,
        namespace,
        wait,
        onReadiness: progress.onReadiness,
        onProgress(result) {
          progress.say("Deleting");
          printResult(session, result, []);
        },
      }),
    );
    printSummary(session, outcome, []);
    return outcome.ok ? EXIT.ok : EXIT.failed;
  });
}
