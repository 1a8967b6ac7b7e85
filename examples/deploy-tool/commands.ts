import {
  type Clock,
  describeDeployment,
  formatPlan,
  type KubeObject,
  type ObjectResult,
  reconcileAll,
  type ReconcileAllOptions,
  type Ref,
  rolloutHistory,
  type TypedPorts,
  undoRollout,
  waitForRollout,
  type WorkloadTarget,
} from "deploywright";
import type { Colour, Terminal } from "./terminal.js";

/** As `kubectl diff` has them. */
export const EXIT = { ok: 0, differences: 1, failed: 2 } as const;

export const WORKLOAD_KINDS = ["Deployment", "StatefulSet", "DaemonSet", "DeploymentConfig"];

export type Session = {
  client: TypedPorts;
  terminal: Terminal;
  /** How long each rollout may take. */
  timeoutMs: number;
  signal?: AbortSignal;
  clock?: Clock;
};

const DIFF_COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "~": "yellow", "!": "yellow" };
const STATE_COLOURS = { progressing: "dim", paused: "yellow", complete: "green", failed: "red" } as const;

const nameOf = ({ kind, namespace, name }: Ref): string => `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Diffs (with `dryRun`) or applies a set, a line per object as it goes, and gives the exit code. */
export async function apply(
  session: Session,
  objects: KubeObject[],
  { wait, ...options }: ReconcileAllOptions & { wait?: boolean },
): Promise<number> {
  const { client, terminal, signal, clock } = session;
  const { ok, results, pruned, warnings } = await reconcileAll(client, objects, {
    ...options,
    onProgress: (result) => printResult(terminal, result),
    signal,
    clock,
  });
  for (const warning of warnings) terminal.print(`! ${warning}`, "yellow");
  if (!ok) return EXIT.failed;
  if (options.dryRun)
    return [...results, ...pruned].some(({ action }) => action !== "none") ? EXIT.differences : EXIT.ok;
  if (!wait) return EXIT.ok;
  const workloads = results.flatMap((result) =>
    !result.error && result.object && WORKLOAD_KINDS.includes(result.ref.kind) ? [result.object] : [],
  );
  return Math.max(EXIT.ok, ...(await Promise.all(workloads.map((workload) => status(session, workload)))));
}

function printResult(terminal: Terminal, result: ObjectResult): void {
  if (result.error) {
    const [name, { message }] = [nameOf(result.ref), result.error];
    return terminal.complain(`error: ${message.includes(name) ? message : `${name}: ${message}`}`);
  }
  // Everything in a new object is a change, and its file already shows it.
  const [heading, ...lines] = formatPlan(result.action === "create" ? { ...result, changes: [] } : result).split("\n");
  const isPruned = result.index === undefined;
  const colour = result.action === "none" ? "dim" : isPruned ? "red" : undefined;
  terminal.print(`${nameOf(result.ref)}: ${heading}${isPruned ? " (no longer declared)" : ""}`, colour);
  for (const line of lines) terminal.print(line, DIFF_COLOURS[line.trimStart().charAt(0)]);
}

/** Follows a rollout to its end. */
export async function status({ client, terminal, ...waiting }: Session, target: WorkloadTarget): Promise<number> {
  try {
    await waitForRollout(client, target, {
      ...waiting,
      onProgress: ({ state, message }) => state !== "failed" && terminal.print(message, STATE_COLOURS[state]),
    });
    return EXIT.ok;
  } catch (error) {
    waiting.signal?.throwIfAborted();
    terminal.complain(`error: ${messageOf(error)}`);
    return EXIT.failed;
  }
}

export async function describe({ client, terminal, signal }: Session, target: WorkloadTarget): Promise<number> {
  const { rollout, images, replicas, pods, unhealthyPods, warnings } = await describeDeployment(client, target, {
    signal,
  });
  const counts = (byName: Record<string, number>, withZeros: boolean): string =>
    Object.entries(byName)
      .flatMap(([name, count]) => (count > 0 || withZeros ? [`${count} ${name}`] : []))
      .join(", ");
  terminal.print(rollout.message, STATE_COLOURS[rollout.state]);
  terminal.print(`  images:    ${images.join(", ")}`);
  terminal.print(`  replicas:  ${counts(replicas, true)}`);
  terminal.print(`  pods:      ${counts(pods, false) || "none"}`);
  for (const { name, phase, reason } of unhealthyPods) terminal.print(`  unhealthy: ${name} (${reason ?? phase})`);
  for (const { reason, message } of warnings) terminal.print(`  warning:   ${reason}: ${message}`, "yellow");
  return EXIT.ok;
}

export async function history({ client, terminal, signal }: Session, target: WorkloadTarget): Promise<number> {
  const revisions = await rolloutHistory(client, target, { signal });
  if (revisions.length === 0) terminal.print("no revisions yet");
  for (const { revision, images, changeCause } of revisions) {
    terminal.print(`revision ${revision}: ${images.join(", ")}${changeCause ? ` (${changeCause})` : ""}`);
  }
  return EXIT.ok;
}

export async function undo(
  session: Session,
  target: WorkloadTarget,
  { toRevision, wait }: { toRevision?: number; wait?: boolean },
): Promise<number> {
  const { changed, revision, object } = await undoRollout(session.client, target, {
    toRevision,
    signal: session.signal,
  });
  const name = nameOf({ ...object, ...object.metadata });
  session.terminal.print(`${name}: ${changed ? "back to" : "already at"} the template of revision ${revision}`);
  return wait ? status(session, object) : EXIT.ok;
}
