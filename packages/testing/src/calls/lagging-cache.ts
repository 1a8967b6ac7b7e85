import { equal, getIn, type KubeObject, type Query, type Ref } from "@deploywright/model";
import { listAll, type ListOptions, type Page } from "@deploywright/operations";
import type { TestStore } from "../cluster/test-store.js";
import type { Request } from "./call.js";

/**
 * How far behind one process's reads can be. As with an informer, a read may miss anything that the process has
 * not read yet, its own writes included, but never goes back on what it has.
 */
export class LaggingCache {
  private oldest = 1;
  /** For each kind and each read, the revision that the cache is known to have reached. */
  private readonly reached = new Map<string, number>();

  constructor(private readonly store: TestStore) {}

  /** The cluster is at rest, so every cache has caught up. */
  catchUp(): void {
    this.oldest = this.store.revision;
    this.reached.clear();
  }

  /** A new process may fill its cache from a server that is behind what the old one saw. */
  restart(): void {
    this.reached.clear();
  }

  /** Notes an up-to-date answer. */
  saw(request: Request, answer: unknown): void {
    if (!isCached(request)) return;
    const { kind } = request.argument as Query;
    const versions = objectsIn(request, answer).map(({ metadata }) => Number(metadata.resourceVersion));
    this.reached.set(
      kind,
      versions.reduce((a, b) => Math.max(a, b), this.reached.get(kind) ?? 0),
    );
    this.reached.set(keyOf(request), this.store.revision);
  }

  /** The oldest answer that the read could get, if that is not the present one. */
  async staleAnswer(request: Request, present: unknown): Promise<{ answer: unknown } | undefined> {
    if (!isCached(request)) return undefined;
    const { apiVersion, kind, namespace, name } = request.argument as Ref;
    const revision = Math.max(this.oldest, this.reached.get(kind) ?? 0, this.reached.get(keyOf(request)) ?? 0);
    if (revision === this.store.revision) return undefined;
    const past = this.store.listerAt(revision);
    const answer =
      request.verb === "list"
        ? await past.list(request.argument as Query, request.options as ListOptions)
        : (await listAll(past, { apiVersion, kind, namespace })).items.find(
            ({ metadata }) => metadata.name === name && (namespace || !metadata.namespace),
          );
    const versionsIn = (result: unknown): unknown =>
      objectsIn(request, result).map(({ metadata }) => metadata.resourceVersion);
    return equal(versionsIn(answer), versionsIn(present)) ? undefined : { answer };
  }
}

/** A list's later pages come from the snapshot of its first. */
function isCached({ verb, options }: Request): boolean {
  return verb === "get" ? !getIn(options, ["fresh"]) : verb === "list" && !getIn(options, ["continue"]);
}

function keyOf({ argument }: Request): string {
  const { kind, namespace, name, labelSelector, fieldSelector } = argument as Ref & Query;
  return JSON.stringify([kind, namespace, name, labelSelector, fieldSelector]);
}

function objectsIn({ verb }: Request, answer: unknown): KubeObject[] {
  return verb === "list" ? (answer as Page).items : answer ? [answer as KubeObject] : [];
}
