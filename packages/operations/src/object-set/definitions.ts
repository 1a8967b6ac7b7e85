// A server takes a moment to serve a new CustomResourceDefinition, and another to take up a changed schema.
import { changesDefinition, definedKind, isStaleAnswer, kindKey, type Member, type Report } from "@deploywright/core";
import { hasReason, type KubeObject, type ObjectInput, validate } from "@deploywright/model";
import { understandError } from "../port/host-error.js";
import type { WriteOptions } from "../port/ports.js";
import type { Host } from "../reconcile/subject.js";
import { sleep } from "../time/clock.js";
import type { SetRun } from "./set-run.js";
import { viewOf } from "./view.js";

const SERVING_DEADLINE_MS = 30_000;
const SCHEMA_DEADLINE_MS = 10_000;
const POLL_MS = 100;

/** The CustomResourceDefinitions that a pass has applied. */
export class Definitions {
  /** By kind: until when an answer may come from the schema before. */
  private readonly staleUntil = new Map<string, number>();

  constructor(private readonly run: SetRun) {}

  note({ desired }: Member, report: Report): void {
    const kind = definedKind(desired);
    if (kind === undefined) return;
    const isChanged = report.action === "update" && changesDefinition(report);
    this.staleUntil.set(kind, isChanged ? this.run.clock.now() + SCHEMA_DEADLINE_MS : -Infinity);
  }

  hasChanged({ ref }: Member): boolean {
    return (this.staleUntil.get(kindKey(ref)) ?? -Infinity) > -Infinity;
  }

  /** Runs `work` for a member, on a client that waits, for a bounded time, for the server to know its kind as the set does. */
  async whenServed<T>(member: Member, work: (client: Host) => Promise<T>): Promise<T> {
    const { client, clock } = this.run;
    const staleUntil = this.staleUntil.get(kindKey(member.ref));
    if (staleUntil === undefined) return work(client);
    const view = clock.now() < staleUntil ? this.pastOldSchema(member, staleUntil) : client;
    for (const deadline = clock.now() + SERVING_DEADLINE_MS; ; await this.pause()) {
      try {
        return await work(view);
      } catch (error) {
        if (!hasReason(error, "UnknownKind") || clock.now() >= deadline) throw error;
      }
    }
  }

  private async pause(): Promise<void> {
    await sleep(this.run.clock, POLL_MS, this.run.signal);
    this.run.signal?.throwIfAborted();
  }

  /** A client that asks again while the server drops or refuses what the new schema allows. */
  private pastOldSchema({ options: { catalog } }: Member, deadline: number): Host {
    const { client, clock } = this.run;
    const untilCurrent = async <T extends { object: KubeObject }>(
      body: ObjectInput,
      send: () => Promise<T>,
    ): Promise<T> => {
      for (; ; await this.pause()) {
        const isLast = clock.now() >= deadline;
        try {
          const answer = await send();
          if (isLast || !isStaleAnswer(body, answer.object, catalog)) return answer;
        } catch (error) {
          const isInvalid = hasReason(understandError(error, "update"), "Invalid");
          if (isLast || !isInvalid || validate(body, { catalog }).length > 0) throw error;
        }
      }
    };
    const dryRun: Host["dryRun"] =
      client.dryRun && ((verb, body, options) => untilCurrent(body, () => client.dryRun!(verb, body, options)));
    const write = (verb: "create" | "update") => async (body: KubeObject, options?: WriteOptions) => {
      // A dry run spares the object a moment without the field. The write is checked too: it may reach another server.
      await dryRun?.(verb, body, options).catch(() => this.run.signal?.throwIfAborted());
      let stored: KubeObject | undefined;
      const send = async () => {
        if (stored === undefined) stored = await client[verb](body, options);
        else {
          const { managedFields: _, ...metadata } = stored.metadata;
          stored = await client.update({ ...body, metadata }, options);
        }
        return { object: stored };
      };
      return (await untilCurrent(body, send)).object;
    };
    return viewOf(client, { dryRun, create: write("create"), update: write("update") });
  }
}
