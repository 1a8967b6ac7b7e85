// @kubernetes/client-node is ESM-only, so jest cannot load it. Its scenarios run in a child process and report back.
import { join } from "node:path";
import type { Sandbox } from "deploywright/testing";
import { run } from "../../support/cluster.js";

export type Scenario = (context: { k8s: any; input: any }) => Promise<unknown>;

/** Runs a file of scenarios in a child process, and gives what each returned or threw, by name. */
export async function observe(file: string, plane: Omit<Sandbox, "close">, more = {}): Promise<Record<string, any>> {
  const { kubeconfig, server, token, ca } = plane;
  const input = JSON.stringify({ kubeconfig, server, token, ca, ...more });
  return JSON.parse(await run(process.execPath, ["--import", "tsx", join(__dirname, file), input]));
}

/** The child's side of {@link observe}. */
export async function report(scenarios: Record<string, Scenario>): Promise<void> {
  const context = { k8s: await import("@kubernetes/client-node"), input: JSON.parse(process.argv[2]!) };
  const observed: Record<string, unknown> = {};
  for (const [name, scenario] of Object.entries(scenarios)) observed[name] = await outcomeOf(scenario(context));
  console.log(JSON.stringify(observed));
}

export const outcomeOf = (work: Promise<unknown>) =>
  work.catch(({ reason, field, message }) => ({ reason, field, message }));
