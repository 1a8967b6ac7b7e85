import type { KubeObject } from "@deploywright/model";
import type { WatchEvent } from "@deploywright/operations";
import { assertEqual, assertRefused, assertThat, type Clause, type Trial, withMetadata } from "./trial.js";

const summaries = (t: Trial, events: WatchEvent[]): string[] =>
  events.map(({ type, object }) => `${type} ${t.nameOf(object)}`);
const inTier = (t: Trial, object: KubeObject, tier: string) =>
  t.update(withMetadata(object, { labels: t.labels({ tier }) }));

export const WATCH_CLAUSES: readonly Clause[] = [
  {
    name: "a watch without a resourceVersion starts with what exists, and goes on",
    needs: ["watch"],
    async check(t) {
      const created = await t.create(t.configMap("a"));
      const events: WatchEvent[] = [];
      let updated: KubeObject | undefined;
      for await (const event of t.host.watch(t.query(), { signal: t.signal })) {
        if (event.type !== "BOOKMARK" && events.push(event) === 2) break;
        updated ??= await t.update({ ...created, data: { key: "2" } });
      }
      assertEqual(
        events,
        [
          { type: "ADDED", object: created },
          { type: "MODIFIED", object: updated },
        ],
        "the events",
      );
    },
  },
  {
    name: "a watch from a list's resourceVersion gives each later change once, in order, and resumes from any",
    needs: ["watch", "list", "delete", "versions"],
    async check(t) {
      const old = await t.create(t.configMap("old"));
      const { resourceVersion } = await t.list(t.query());
      const created = await t.create(t.configMap("a"));
      const updated = await t.update({ ...created, data: { key: "2" } });
      await t.delete(old);
      await t.create(t.configMap("b"));
      const events = await t.events(t.query(), resourceVersion, 4);
      assertEqual(summaries(t, events), ["ADDED a", "MODIFIED a", "DELETED old", "ADDED b"], "the events");
      assertEqual([events[0]!.object, events[1]!.object], [created, updated], "their objects");
      assertEqual(
        await t.events(t.query(), events[2]!.object.metadata.resourceVersion, 1),
        events.slice(3),
        "after resuming",
      );
    },
  },
  {
    name: "entering a selector is ADDED, and leaving it is DELETED with the old state",
    needs: ["watch", "versions"],
    async check(t) {
      const created = await t.create(t.configMap("a"));
      const outside = await inTier(t, created, "db");
      const entered = await inTier(t, outside, "web");
      const { resourceVersion } = (await inTier(t, entered, "db")).metadata;
      assertEqual(
        await t.events(t.query("tier=web"), created.metadata.resourceVersion, 2),
        [
          { type: "ADDED", object: entered },
          { type: "DELETED", object: withMetadata(entered, { resourceVersion }) },
        ],
        "the events",
      );
    },
  },
  {
    name: "a no-op update sends no event, and removing the last finalizer only DELETED",
    needs: ["watch", "delete", "versions", "serverRules"],
    async check(t) {
      const created = await t.create(t.configMap("a", { finalizers: ["contract.deploywright/hold"] }));
      await t.update(created);
      await t.delete(created);
      await t.rewrite(created, (object) => t.update(withMetadata(object, { finalizers: [] })));
      await t.create(t.configMap("b"));
      const events = await t.events(t.query(), created.metadata.resourceVersion, 3);
      assertEqual(summaries(t, events), ["MODIFIED a", "DELETED a", "ADDED b"], "the events");
      assertThat(events[0]!.object.metadata.deletionTimestamp, "the first event must be the start of the deletion");
    },
  },
  {
    name: "an abort ends a waiting watch quietly",
    needs: ["watch"],
    async check(t) {
      await t.create(t.configMap("a"));
      const ending = new AbortController();
      t.signal.addEventListener("abort", () => ending.abort());
      for await (const { type } of t.host.watch(t.query(), { signal: ending.signal })) {
        if (type === "ADDED") setTimeout(() => ending.abort(), 10);
      }
      assertThat(ending.signal.aborted, "the watch ended by itself");
    },
  },
  {
    name: "a watch with a bad selector is a BadRequest",
    needs: ["watch"],
    async check(t) {
      await assertRefused(t.events(t.query("tier in"), undefined, 1), "BadRequest", "the watch");
    },
  },
];
