import { equal, type KubeObject } from "@deploywright/model";
import type { Answer, GetRequest, ListRequest, Request } from "@deploywright/store";
import type { TestStore } from "../store/test-store.js";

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
  saw(request: Request, answer: Answer): void {
    if (!isCached(request)) return;
    const { kind } = request.target;
    const versions = objectsIn(answer).map(({ metadata }) => Number(metadata.resourceVersion));
    this.reached.set(
      kind,
      versions.reduce((a, b) => Math.max(a, b), this.reached.get(kind) ?? 0),
    );
    this.reached.set(keyOf(request), this.store.revision);
  }

  /** The oldest answer that the read could get, if that is not the present one. */
  async staleAnswer(request: Request): Promise<Answer | undefined> {
    if (!isCached(request)) return undefined;
    const present = await this.store.handle(request);
    const reached = [request.target.kind, keyOf(request)].map((key) => this.reached.get(key) ?? 0);
    const revision = Math.max(this.oldest, ...reached);
    if (revision === this.store.revision) return undefined;
    const answer = await this.store.readAt(revision, request);
    const versionsIn = (result: Answer): unknown => objectsIn(result).map(({ metadata }) => metadata.resourceVersion);
    return equal(versionsIn(answer), versionsIn(present)) ? undefined : answer;
  }
}

/** A list's later pages come from the snapshot of its first. */
function isCached(request: Request): request is GetRequest | ListRequest {
  return request.verb === "get" ? !request.fresh && !request.subresource : request.verb === "list" && !request.continue;
}

function keyOf(request: GetRequest | ListRequest): string {
  const { kind, namespace } = request.target;
  const selection =
    request.verb === "get"
      ? request.target.name
      : [request.target.labelSelector, request.target.fieldSelector, request.controlledBy];
  return JSON.stringify([kind, namespace, selection]);
}

function objectsIn({ page, object }: Answer): KubeObject[] {
  return page?.items ?? (object ? [object] : []);
}
