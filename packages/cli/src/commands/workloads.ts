import { describeRef, hasReason, refOf } from "@deploywright/model";
import { undoRollout } from "@deploywright/openshift";
import { describeDeployment, rolloutHistory, waitForRollout, type WorkloadTarget } from "@deploywright/operations";
import type { Flags } from "../flags/flags.js";
import { EXIT, type Host, type Session, withSession } from "./session.js";

/** Each with kubectl's short names. */
const KINDS = { Deployment: ["deploy"], StatefulSet: ["sts"], DaemonSet: ["ds"], DeploymentConfig: ["dc"] };
const COLORS = { progressing: "dim", paused: "yellow", complete: "green", failed: "red" } as const;

/** `NAME`, `KIND/NAME` or `KIND NAME`. */
function targetOf(command: string, operands: readonly string[]): { kind: string; name: string } {
  const [, written = "Deployment", name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(operands.join("/")) ?? [];
  const spelling = written.toLowerCase().replace(/\.apps(\.openshift\.io)?$/, "");
  const [kind] =
    Object.entries(KINDS).find(([known, short]) =>
      [known.toLowerCase(), `${known.toLowerCase()}s`, ...short].includes(spelling),
    ) ?? [];
  if (kind && name) return { kind, name };
  throw new Error(`${command} takes one NAME or KIND/NAME, where KIND is one of ${Object.keys(KINDS).join(", ")}`);
}

export function workloadStatus(host: Host, flags: Flags, operands: readonly string[]): Promise<number> {
  const target = targetOf("status", operands);
  return withSession(host, flags, {}, async (session) => {
    const status = await follow(session, { ...target, namespace: session.namespace }).catch((error: unknown) => {
      const mayMeanSet = hasReason(error, "NotFound") && operands[0] === target.name && flags.set === undefined;
      throw mayMeanSet ? new Error(`${error.message} For a set, pass --set ${target.name}.`) : error;
    });
    if (session.wantsJson) session.terminal.json(status);
    return EXIT.ok;
  });
}

/** Follows a rollout to its end, and gives its last status. */
async function follow({ client, terminal, timing, wantsJson }: Session, target: WorkloadTarget): Promise<unknown> {
  let last: unknown;
  await waitForRollout(client, target, {
    ...timing,
    onProgress(status) {
      last = status;
      if (status.state !== "failed") terminal[wantsJson ? "note" : "line"](status.message, COLORS[status.state]);
    },
  });
  return last;
}

export function describe(host: Host, flags: Flags, operands: readonly string[]): Promise<number> {
  const target = targetOf("describe", operands);
  if (target.kind !== "Deployment")
    throw new Error(`describe takes a Deployment. For a ${target.kind}, use status or history.`);
  return withSession(host, flags, {}, async ({ client, namespace, terminal, signal, wantsJson }) => {
    const summary = await describeDeployment(client, { ...target, namespace }, { signal });
    if (wantsJson) {
      terminal.json(summary);
      return EXIT.ok;
    }
    const { rollout, images, replicas, pods, unhealthyPods, warnings } = summary;
    const counts = (entries: [string, number][]): string => entries.map(([name, n]) => `${n} ${name}`).join(", ");
    terminal.line(rollout.message, COLORS[rollout.state]);
    terminal.line(`  images:    ${images.join(", ")}`);
    terminal.line(`  replicas:  ${counts(Object.entries(replicas))}`);
    terminal.line(`  pods:      ${counts(Object.entries(pods).filter(([, n]) => n > 0)) || "none"}`);
    for (const { name, phase, reason } of unhealthyPods) terminal.line(`  unhealthy: ${name} (${reason ?? phase})`);
    for (const { reason, message } of warnings) terminal.line(`  warning:   ${reason}: ${message}`, "yellow");
    return EXIT.ok;
  });
}

export function history(host: Host, flags: Flags, operands: readonly string[]): Promise<number> {
  const target = targetOf("history", operands);
  return withSession(host, flags, {}, async ({ client, namespace, terminal, signal, wantsJson }) => {
    const found = await rolloutHistory(client, { ...target, namespace }, { signal });
    const revisions = found.map(({ revision, images, changeCause }) => ({ revision, images, changeCause }));
    if (wantsJson) terminal.json(revisions);
    else if (revisions.length === 0) terminal.line("no revisions yet");
    else {
      for (const { revision, images, changeCause } of revisions)
        terminal.line(`revision ${revision}: ${images.join(", ")}${changeCause ? ` (${changeCause})` : ""}`);
    }
    return EXIT.ok;
  });
}

export function undo(host: Host, flags: Flags, operands: readonly string[]): Promise<number> {
  const target = targetOf("undo", operands);
  return withSession(host, flags, { announce: "Undoing on" }, async (session) => {
    const { client, namespace, terminal, signal, wantsJson } = session;
    const options = { toRevision: flags.toRevision, signal };
    const { changed, revision, object } = await undoRollout(client, { ...target, namespace }, options);
    const ref = refOf(object);
    const text = `${describeRef(ref)}: ${changed ? "back to" : "already at"} the template of revision ${revision}`;
    if (wantsJson) terminal.json({ ref, changed, revision });
    else terminal.line(text);
    if (flags.wait) await follow(session, object);
    return EXIT.ok;
  });
}
