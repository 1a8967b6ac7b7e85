import { createHash } from "node:crypto";
import {
  type Catalog,
  catalogOrBuiltIn,
  formatTime,
  getIn,
  groupOf,
  type KubeObject,
  type ObjectMeta,
  type Query,
  type Ref,
  refOf,
  servedKindIn,
} from "@deploywright/model";
import { type Clock, listAll, type Ports, type WatchEvent } from "@deploywright/operations";
import {
  type AdmissionHook,
  type Answer,
  type ApiServer,
  type Authorizer,
  type Backend,
  type ConversionHook,
  createApiServer,
  decodeObject,
  encode,
  type EveryPort,
  type GetRequest,
  type Hooks,
  type ListRequest,
  MemoryBackend,
  objectKey,
  portsOver,
  type Request,
  type Transaction,
  type ValidatingHook,
  type WatchRequest,
} from "@deploywright/store";
import { createInsideClient } from "./inside-client.js";

const HISTORY_LIMIT = 100_000;

class CountingBackend extends MemoryBackend {
  latest = 1;

  override async commit(transaction: Transaction): Promise<number | undefined> {
    const revision = await super.commit(transaction);
    return revision && (this.latest = revision);
  }
}

export type TestStoreOptions = Omit<Hooks, "authorize"> & { readonly catalog?: Catalog | undefined };

/** The memory store, with what a test needs beyond the ports: repeatable identities, the past, and every object. */
export class TestStore implements ApiServer {
  /** An administrator's. */
  readonly client: EveryPort = portsOver(this);
  readonly admission: AdmissionHook[];
  readonly validating: ValidatingHook[];
  readonly conversions: ConversionHook[];
  /** Judges the requests that have a user. */
  authorize: Authorizer | undefined;
  /** The uid of every object that has existed. */
  readonly uids = new Set<string>();
  /** By uid, the user who created each, or for an administrator the field manager. */
  readonly creators = new Map<string, string | undefined>();
  /** Changes what the server picks at random from now on. */
  salt = "";
  private readonly backend = new CountingBackend(HISTORY_LIMIT);
  private readonly server: ApiServer;
  private readonly givenCatalog: Catalog;
  private readonly kinds = new Map<string, Query>();
  private readonly births = new Map<string, number>();

  constructor(
    readonly clock: Clock,
    { admission = [], validating = [], conversions = [], catalog }: TestStoreOptions = {},
  ) {
    this.givenCatalog = catalogOrBuiltIn(catalog);
    this.admission = [...admission];
    this.validating = [...validating];
    this.conversions = [...conversions];
    this.server = createApiServer(this.backend, {
      admission: this.admission,
      validating: this.validating,
      conversions: this.conversions,
      authorize: (attributes) => this.authorize?.(attributes) ?? true,
      catalog,
      clock,
      seed: 0,
      isPrivate: true,
    });
  }

  /** Rises with every change. */
  get revision(): number {
    return this.backend.latest;
  }

  /**
   * What the server picks at random for a new object depends only on its name and how often that has been used. So a
   * fault that changes the order of creates changes no uid, nor a digest that is salted with one.
   */
  async handle(request: Request): Promise<Answer> {
    if (!("body" in request) || request.subresource) return this.server.handle(request);
    const { kind, apiVersion, namespace, name } = { ...refOf(Object(request.body)), ...request.target };
    const prefix = name ? undefined : getIn(request.body, ["metadata", "generateName"]);
    const identity = this.salt + JSON.stringify([kind, apiVersion, namespace, name || prefix]);
    const births = this.births.get(identity) ?? 0;
    const seed = createHash("sha256").update(`${births} ${identity}`).digest().readUInt32BE();
    // Generated names are counted at once, so that concurrent creates get different ones.
    if (!name && !request.dryRun) this.births.set(identity, births + 1);
    const answer = await this.server.handle({ ...request, seed });
    if (answer.outcome !== "created" || request.dryRun) return answer;
    if (name) this.births.set(identity, births + 1);
    this.note(answer.object!);
    this.creators.set(answer.object!.metadata.uid!, request.user?.name ?? request.fieldManager);
    return answer;
  }

  watch(request: WatchRequest): AsyncIterable<WatchEvent> {
    return this.server.watch(request);
  }

  catalog(): Promise<Catalog> {
    return this.server.catalog();
  }

  close(): Promise<void> {
    return this.server.close();
  }

  /** A client for the simulation. */
  insideClient(): Ports {
    return createInsideClient(this.client, this.backend, this.givenCatalog, this.validating);
  }

  /** Every object, of every kind. */
  async objects(): Promise<KubeObject[]> {
    const catalog = await this.catalog();
    // Since an object was made, its CRD may have stopped serving that version.
    const served = [...this.kinds.values()].flatMap((query) => {
      const { unknown } = servedKindIn(catalog, query.apiVersion, query.kind);
      return unknown ? (unknown.nearest ?? []) : query;
    });
    const pages = await Promise.all(served.map((query) => listAll(this.client, query)));
    return pages.flatMap(({ items }) => items);
  }

  /** Answers as a cache would that had stopped at this revision. */
  async readAt(revision: number, request: GetRequest | ListRequest): Promise<Answer> {
    const past = Object.create(this.backend) as Backend;
    past.range = (range) => this.backend.range({ ...range, revision });
    past.get = async (key) => this.backend.entryAt(key, revision);
    const { clock, conversions } = this;
    const server = createApiServer(past, { clock, conversions, catalog: await this.catalog(), isPrivate: true });
    return server.handle(request.verb === "list" ? { ...request, resourceVersion: String(revision) } : request);
  }

  /** Gives an object a new resourceVersion, as a rival's write would, and leaves it as it was. */
  async touch(ref: Ref): Promise<void> {
    const object = await this.client.get(ref);
    const entry = object && (await this.backend.get(objectKey(refOf(object))));
    if (entry) await this.backend.commit({ expect: [], writes: [entry] });
  }

  /** Deletes an object as a pod on a node is deleted: it is terminating at once, and stays until `time`. */
  async deleteAt(ref: Ref, time: number, deletionGracePeriodSeconds: number): Promise<void> {
    await this.setMetadata(ref, { deletionTimestamp: formatTime(time), deletionGracePeriodSeconds });
    const end = async (): Promise<void> => {
      await this.setMetadata(ref, { deletionGracePeriodSeconds: 0 });
      await this.client.delete(ref);
    };
    // The cluster may have been closed by then.
    this.clock.setTimer(time - this.clock.now(), () => void end().catch(() => {}));
  }

  private async setMetadata(ref: Ref, fields: Partial<ObjectMeta>): Promise<void> {
    const key = objectKey(ref);
    const object = decodeObject((await this.backend.get(key))!);
    const value = encode({ ...object, metadata: { ...object.metadata, ...fields, resourceVersion: undefined } });
    await this.backend.commit({ expect: [], writes: [{ key, value }] });
  }

  private note({ apiVersion, kind, metadata }: KubeObject): void {
    this.kinds.set(`${groupOf(apiVersion)} ${kind}`, { apiVersion, kind });
    this.uids.add(metadata.uid!);
  }
}
