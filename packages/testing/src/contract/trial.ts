import { AssertionError } from "node:assert";
import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import {
  DeploywrightError,
  equal,
  type KubeObject,
  type ObjectMeta,
  type Query,
  type Ref,
  refOf,
  toWire,
} from "@deploywright/model";
import {
  callHost,
  type DeleteOptions,
  type DryRunner,
  type DryRunResult,
  type ListOptions,
  type Page,
  type Patcher,
  type PatchOptions,
  type Ports,
  readObject,
  retryOnConflict,
  understandError,
  type WatchEvent,
  type WriteOptions,
} from "@deploywright/operations";

const RUN_LABEL = "contract.deploywright/run";
const POLL_MS = 25;

/** The methods of the optional ports. */
export type ContractPort = "delete" | "updateStatus" | "list" | "watch";

/** The methods of the ports that the suite tests only if they are named. */
export type OptInContractPort = "patch" | "dryRun";

/**
 * What a valid host may lack. `versions`: uid, resourceVersion and compare-and-swap. `serverRules`: defaults,
 * validation, generation, finalizers, allocations and the like. `history`: listing at a past resourceVersion.
 * `garbageCollection`: of dependents, which an API server without kube-controller-manager lacks.
 */
export type ContractFeature = "versions" | "serverRules" | "managedFields" | "history" | "garbageCollection";

export type Clause = {
  readonly name: string;
  readonly needs: readonly (ContractPort | OptInContractPort | ContractFeature)[];
  check(trial: Trial): Promise<void>;
};

type Metadata = Partial<ObjectMeta>;

export function assertEqual(actual: unknown, expected: unknown, what: string): void {
  if (equal(toWire(actual), toWire(expected))) return;
  const message = `${what}: expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual)}`;
  throw new AssertionError({ message, actual, expected });
}

export function assertThat(holds: unknown, message: string): asserts holds {
  if (!holds) throw new AssertionError({ message });
}

export async function assertRefused(call: Promise<unknown>, reason: string, what: string): Promise<DeploywrightError> {
  const error: unknown = await call.then(
    () => assertThat(false, `${what}: expected ${reason}, but it succeeded`),
    (thrown: unknown) => thrown,
  );
  assertThat(
    error instanceof DeploywrightError,
    `${what}: expected ${reason}, got an error with no HTTP code: ${String(error)}`,
  );
  assertEqual(error.reason, reason, `${what} (${error.message})`);
  return error;
}

export const withMetadata = (object: KubeObject, metadata: Metadata): KubeObject => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
});

/** One run of one clause. Its objects have names and a label of their own, so runs can share a namespace. */
export class Trial {
  readonly id = `contract-${randomBytes(5).toString("hex")}`;
  private readonly created: Ref[] = [];

  constructor(
    /** The host as it is. The methods below read its errors as our operations do. */
    readonly host: Ports & Patcher & DryRunner,
    readonly namespace: string,
    readonly signal: AbortSignal,
  ) {}

  object(apiVersion: string, kind: string, name: string, body: object, metadata: Metadata = {}): KubeObject {
    const labels = this.labels(metadata.labels);
    return {
      apiVersion,
      kind,
      metadata: { name: `${this.id}-${name}`, namespace: this.namespace, ...metadata, labels },
      ...body,
    };
  }

  labels(labels: Metadata["labels"] = {}): Record<string, string> {
    return { [RUN_LABEL]: this.id, ...labels };
  }

  configMap(name: string, metadata?: Metadata): KubeObject {
    return this.object("v1", "ConfigMap", name, { data: { key: "1" } }, metadata);
  }

  /** It asks for no pods, so it is harmless on a real cluster. */
  deployment(name: string, spec: object = {}): KubeObject {
    const labels = this.labels();
    const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: "web:1" }] } };
    return this.object("apps/v1", "Deployment", name, {
      spec: { replicas: 0, selector: { matchLabels: labels }, template, ...spec },
    });
  }

  /** This run's ConfigMaps. */
  query(labelSelector?: string): Query {
    const selector = [`${RUN_LABEL}=${this.id}`, labelSelector].filter(Boolean).join(",");
    return { apiVersion: "v1", kind: "ConfigMap", namespace: this.namespace, labelSelector: selector };
  }

  /** An object's name as the clause gave it. */
  nameOf = (object: KubeObject): string => object.metadata.name.slice(this.id.length + 1);

  get(object: KubeObject): Promise<KubeObject | undefined> {
    return readObject(this.host, refOf(object), { fresh: true, signal: this.signal });
  }

  async create(object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    const created = await callHost("create", undefined, () =>
      this.host.create(object, { ...options, signal: this.signal }),
    );
    this.created.push(refOf(created));
    return created;
  }

  update(object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    return callHost("update", undefined, () => this.host.update(object, { ...options, signal: this.signal }));
  }

  updateStatus(object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    return callHost("update", undefined, () => this.host.updateStatus(object, { ...options, signal: this.signal }));
  }

  async patch(object: KubeObject, body: object, options: PatchOptions): Promise<KubeObject> {
    const ref = refOf(object);
    if (options.type === "apply") this.created.push(ref);
    return callHost("update", undefined, () => this.host.patch(ref, body, { ...options, signal: this.signal }));
  }

  dryRun(verb: "create" | "update", object: KubeObject): Promise<DryRunResult> {
    // In case the host writes after all.
    this.created.push(refOf(object));
    return callHost(verb, undefined, () => this.host.dryRun(verb, object, { signal: this.signal }));
  }

  /** Writes from a fresh read, and again if one of a cluster's controllers wrote in between. */
  rewrite(object: KubeObject, write: (stored: KubeObject) => Promise<KubeObject>): Promise<KubeObject> {
    return retryOnConflict(async () => write((await this.get(object)) ?? object), this.signal);
  }

  delete(object: KubeObject, options?: DeleteOptions): Promise<void> {
    return callHost("delete", undefined, () => this.host.delete(refOf(object), { ...options, signal: this.signal }));
  }

  list(query: Query, options?: ListOptions): Promise<Page> {
    return callHost("list", undefined, () => this.host.list(query, { ...options, signal: this.signal }));
  }

  /** The first events of a watch, bookmarks aside. */
  async events(query: Query, resourceVersion: string | undefined, count: number): Promise<WatchEvent[]> {
    const events: WatchEvent[] = [];
    try {
      for await (const event of this.host.watch(query, { resourceVersion, signal: this.signal })) {
        if (event.type !== "BOOKMARK" && events.push(event) === count) return events;
      }
    } catch (error) {
      throw understandError(error, "watch");
    }
    throw new AssertionError({ message: `the watch ended after ${events.length} of ${count} events` });
  }

  /** Waits for what a cluster's controllers do in their own time. */
  async until(object: KubeObject, holds: (stored: KubeObject | undefined) => unknown): Promise<void> {
    while (!holds(await this.get(object))) await delay(POLL_MS, undefined, { signal: this.signal });
  }

  /** Deletes what the run created, as far as it can. */
  async cleanUp(signal: AbortSignal): Promise<void> {
    for (const ref of this.created) {
      try {
        const object = await readObject(this.host, ref, { fresh: true, signal });
        if (object?.metadata.finalizers) await this.host.update(withMetadata(object, { finalizers: [] }), { signal });
        if (object) await this.host.delete(ref, { propagation: "Background", signal });
      } catch {
        // It may have gone meanwhile, and a leftover must not hide the clause's own result.
      }
    }
  }
}
