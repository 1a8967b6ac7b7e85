import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DeploywrightError } from "@deploywright/model";
import type { Api } from "@deploywright/store";
import { kubeConfigOf, kubeconfigText } from "../control-plane/kubeconfig.js";
import type { Backing } from "./backing.js";
import { LargeIntegers } from "./large-integers.js";
import { listen } from "./listen.js";
import { type Movable, RealTime } from "./real-time.js";
import type { Sandbox } from "./sandbox.js";

/** The sandboxes of one cluster, which moves by itself while any is open. */
export class Sandboxes {
  readonly time: RealTime;
  private readonly backing: Backing;
  private readonly open = new Set<Promise<Sandbox>>();
  private isClosed = false;

  constructor(api: Api, cluster: Movable & Pick<Backing, "catalog" | "policy">) {
    this.time = new RealTime(cluster);
    const { catalog, policy, revision, clock } = cluster;
    this.backing = { api, catalog, policy, revision, now: () => clock.now(), integers: new LargeIntegers() };
  }

  async serve(): Promise<Sandbox> {
    if (this.isClosed) throw new DeploywrightError("BadRequest", "the cluster is closed. Create a new one.");
    const starting: Promise<Sandbox> = start(this.backing, async () => {
      this.open.delete(starting);
      if (this.open.size === 0) await this.time.stop();
    });
    this.open.add(starting);
    this.time.start();
    return starting;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const sandboxes = await Promise.allSettled(this.open);
    await Promise.all(sandboxes.filter((started) => started.status === "fulfilled").map(({ value }) => value.close()));
  }
}

/** `onEnd` is called once: after the close, or after a start that failed. */
async function start(backing: Backing, onEnd: () => Promise<void>): Promise<Sandbox> {
  const cleanUps = [onEnd];
  let closing: Promise<void> | undefined;
  async function cleanUp(): Promise<void> {
    for (const step of cleanUps) await step();
  }
  try {
    const folder = await mkdtemp(join(tmpdir(), "deploywright-sandbox-"));
    cleanUps.unshift(() => rm(folder, { recursive: true, force: true }));
    const listening = await listen(backing);
    cleanUps.unshift(() => listening.close());
    const { server, token, ca } = listening;
    const kubeconfig = join(folder, "kubeconfig");
    await writeFile(kubeconfig, kubeconfigText(listening), { mode: 0o600 });
    return { kubeconfig, kubeConfig: kubeConfigOf(listening), server, token, ca, close: () => (closing ??= cleanUp()) };
  } catch (error) {
    await cleanUp();
    throw error;
  }
}
