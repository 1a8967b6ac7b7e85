import type { Ref } from "@deploywright/model";
import { onAbort } from "@deploywright/operations";
import { keyOf } from "../cache/key.js";
import { isSelective } from "../cache/object-cache.js";
import type { CacheChange } from "../cache/store.js";
import { covers, type WatchSpec } from "../watch/query.js";
import type { Reflector, ReflectorListener } from "../watch/reflector.js";
import type { Subscription } from "../watch/shared-reflectors.js";
import type { Attempt } from "./attempt.js";
import type { Subject } from "./caller.js";

/** What {@link Sources} needs of its controller. */
export type SourceHost = {
  readonly declared: readonly Reflector[];
  subscribe(spec: WatchSpec, listener: Omit<ReflectorListener, "onObjectError">): Subscription;
  wake(owner: string, cause?: CacheChange): void;
};

/** One watch of sources, and who depends on each of them. */
type SourceWatch = {
  /** The declared reflector that it listens to, or else the kind and namespace that it was started for. */
  id: Reflector | string;
  subscription: Subscription;
  ownersByKey: Map<string, Set<string>>;
  /** Reconciles that wait for the first list, or for its failure. */
  waiting: Set<() => void>;
};

type Dependency = { watch: SourceWatch; key: string; readBy: Attempt | undefined };

/**
 * Remembers which rollout trigger sources each object's reconcile read, and wakes the object when one changes.
 * A source that no declared watch shows is watched in its namespace, for only as long as something reads it.
 */
export class Sources {
  private readonly watches = new Map<SourceWatch["id"], SourceWatch>();
  private readonly byOwner = new Map<string, Dependency[]>();

  constructor(private readonly host: SourceHost) {}

  /** Resolves once a change after the read that follows cannot be missed. */
  follow(source: Ref, attempt: Attempt): Promise<void> | undefined {
    const watch = this.watchFor(source);
    const key = keyOf(source);
    const dependencies = this.byOwner.get(attempt.key) ?? [];
    const known = dependencies.find((dependency) => dependency.watch === watch && dependency.key === key);
    if (known === undefined) dependencies.push({ watch, key, readBy: attempt });
    else known.readBy = attempt;
    this.byOwner.set(attempt.key, dependencies);
    watch.ownersByKey.set(key, (watch.ownersByKey.get(key) ?? new Set<string>()).add(attempt.key));
    const { reflector } = watch.subscription;
    if (reflector.synced || reflector.error !== undefined) return undefined;
    return new Promise((resolve) => {
      watch.waiting.add(resolve);
      onAbort(attempt.asked.signal, resolve);
    });
  }

  /** Drops the sources that the owner's last, successful attempt did not read: all of them, if it is gone. */
  retain(owner: string, attempt: Attempt | undefined): void {
    const dependencies = this.byOwner.get(owner);
    if (dependencies === undefined) return;
    const kept: Dependency[] = [];
    for (const { watch, key, readBy } of dependencies) {
      if (attempt !== undefined && readBy === attempt) kept.push({ watch, key, readBy: undefined });
      else this.drop(watch, key, owner);
    }
    if (kept.length === 0) this.byOwner.delete(owner);
    else this.byOwner.set(owner, kept);
  }

  /** The reflector that was started for sources of this kind and namespace, if there is one. */
  reflectorFor(subject: Subject): Reflector | undefined {
    return this.watches.size === 0 ? undefined : this.watches.get(idOf(subject))?.subscription.reflector;
  }

  get reflectors(): Reflector[] {
    return [...this.watches.values()].map(({ subscription }) => subscription.reflector);
  }

  close(): void {
    for (const { subscription } of this.watches.values()) subscription.release();
  }

  private drop(watch: SourceWatch, key: string, owner: string): void {
    const owners = watch.ownersByKey.get(key);
    if (owners?.delete(owner) && owners.size === 0) watch.ownersByKey.delete(key);
    if (watch.ownersByKey.size > 0) return;
    this.watches.delete(watch.id);
    watch.subscription.release();
  }

  private watchFor(source: Ref): SourceWatch {
    const { apiVersion, kind, namespace } = source;
    // Under a selector, a source that leaves it wakes its owners, which then get a watch of the namespace.
    const shows = ({ query, cache }: Reflector): boolean =>
      covers(query, source) && (!isSelective(query) || cache.get(source) !== undefined);
    const declared = this.reflectorFor(source) === undefined ? this.host.declared.find(shows) : undefined;
    const id = declared ?? idOf(source);
    return this.watches.get(id) ?? this.start(id, declared?.spec ?? { query: { apiVersion, kind, namespace } });
  }

  private start(id: SourceWatch["id"], spec: WatchSpec): SourceWatch {
    const ownersByKey = new Map<string, Set<string>>();
    const waiting = new Set<() => void>();
    const release = (): void => {
      for (const resolve of waiting) resolve();
      waiting.clear();
    };
    let readUnwatched = false;
    const subscription = this.host.subscribe(spec, {
      onChange: (change, isInitial) => {
        if (!isInitial)
          ownersByKey.get(keyOf(change.object.metadata))?.forEach((owner) => this.host.wake(owner, change));
      },
      onFailure() {
        readUnwatched = true;
        release();
      },
      onSynced: () => {
        // What was read from the server during the outage may have changed since.
        if (readUnwatched) for (const owners of ownersByKey.values()) for (const owner of owners) this.host.wake(owner);
        release();
      },
    });
    readUnwatched = subscription.reflector.error !== undefined;
    const watch = { id, subscription, ownersByKey, waiting };
    this.watches.set(id, watch);
    return watch;
  }
}

const idOf = ({ apiVersion, kind, namespace }: Subject): string => `${apiVersion} ${kind} ${namespace ?? ""}`;
