import type { Query, Ref } from "@deploywright/model";
import { onAbort } from "@deploywright/operations";
import { keyOf } from "../cache/key.js";
import type { Mirror, MirrorListener } from "../cache/mirror.js";
import type { Subscription } from "../cache/shared-mirrors.js";
import type { Attempt } from "./attempt.js";

/** What {@link Sources} needs of its controller. */
export type SourceHost = {
  /** The query to watch for this source's sake. */
  queryFor(source: Ref): Query;
  subscribe(query: Query, listener: MirrorListener): Subscription;
  wake(owner: string): void;
};

/** One watch of sources, and who depends on each of them. */
type Feed = {
  id: string;
  subscription: Subscription;
  ownersByKey: Map<string, Set<string>>;
  /** Reconciles that wait for the first list, or for its failure. */
  waiting: Set<() => void>;
};

type Dependency = { feed: Feed; key: string; readBy: Attempt | undefined };

/**
 * Remembers which rollout trigger sources each object's reconcile read, and wakes the object when one changes.
 * Sources are watched only in the namespaces where some are read, and only for as long.
 */
export class Sources {
  private readonly feeds = new Map<string, Feed>();
  private readonly byOwner = new Map<string, Map<string, Dependency>>();

  constructor(private readonly host: SourceHost) {}

  /** Resolves once a change after the read that follows cannot be missed. */
  follow(source: Ref, attempt: Attempt): Promise<void> | undefined {
    const feed = this.feedFor(source);
    const key = keyOf(source);
    const dependencies = this.byOwner.get(attempt.key) ?? new Map<string, Dependency>();
    this.byOwner.set(attempt.key, dependencies.set(`${feed.id} ${key}`, { feed, key, readBy: attempt }));
    feed.ownersByKey.set(key, (feed.ownersByKey.get(key) ?? new Set<string>()).add(attempt.key));
    const { mirror } = feed.subscription;
    if (mirror.synced || mirror.outage !== undefined) return undefined;
    return new Promise((resolve) => {
      feed.waiting.add(resolve);
      onAbort(attempt.asked.signal, resolve);
    });
  }

  /** Drops the sources that the owner's last, successful attempt did not read: all of them, if it is gone. */
  retain(owner: string, attempt: Attempt | undefined): void {
    const dependencies = this.byOwner.get(owner);
    if (dependencies === undefined) return;
    for (const [id, dependency] of dependencies) {
      const { feed, key, readBy } = dependency;
      dependency.readBy = undefined;
      if (attempt !== undefined && readBy === attempt) continue;
      dependencies.delete(id);
      const owners = feed.ownersByKey.get(key);
      if (owners?.delete(owner) && owners.size === 0) feed.ownersByKey.delete(key);
      if (feed.ownersByKey.size > 0) continue;
      this.feeds.delete(feed.id);
      feed.subscription.release();
    }
    if (dependencies.size === 0) this.byOwner.delete(owner);
  }

  /** The mirror that is kept for sources of this kind and namespace, if there is one. */
  mirrorFor(subject: Omit<Ref, "name">): Mirror | undefined {
    return this.feeds.size === 0 ? undefined : this.feeds.get(feedId(subject))?.subscription.mirror;
  }

  mirrors(): Mirror[] {
    return [...this.feeds.values()].map(({ subscription }) => subscription.mirror);
  }

  private feedFor(source: Ref): Feed {
    const query = this.host.queryFor(source);
    const id = feedId(query);
    const existing = this.feeds.get(id);
    if (existing !== undefined) return existing;
    const ownersByKey = new Map<string, Set<string>>();
    const waiting = new Set<() => void>();
    const wake = (owners: Set<string> | undefined): void => owners?.forEach((owner) => this.host.wake(owner));
    const release = (): void => {
      for (const resolve of waiting) resolve();
      waiting.clear();
    };
    let readUnwatched = false;
    const subscription = this.host.subscribe(query, {
      onChange({ object: { metadata } }) {
        if (subscription.mirror.synced) wake(ownersByKey.get(keyOf(metadata)));
      },
      onOutage() {
        readUnwatched = true;
        release();
      },
      onSynced() {
        // What was read from the server during the outage may have changed since.
        if (readUnwatched) ownersByKey.forEach(wake);
        release();
      },
    });
    readUnwatched = subscription.mirror.outage !== undefined;
    const feed = { id, subscription, ownersByKey, waiting };
    this.feeds.set(id, feed);
    return feed;
  }
}

const feedId = ({ apiVersion, kind, namespace }: Omit<Ref, "name">): string =>
  `${apiVersion} ${kind} ${namespace ?? ""}`;
