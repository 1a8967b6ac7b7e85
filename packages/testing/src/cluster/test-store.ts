import { createHash } from "node:crypto";
import { getIn, groupOf, type KubeObject, type Query, type Ref } from "@deploywright/model";
import { type Clock, type FullClient, listAll, type Ports, type WriteOptions } from "@deploywright/operations";
import {
  type AdmissionHook,
  type Backend,
  createStoreClient,
  MemoryBackend,
  type StoreOptions,
  type Transaction,
} from "@deploywright/store";
import { createInsideClient } from "./inside-client.js";

const HISTORY_LIMIT = 100_000;
const TOUCH_LABEL = "testing.deploywright/touched";

class CountingBackend extends MemoryBackend {
  latest = 1;

  override async commit(transaction: Transaction): Promise<number | undefined> {
    const revision = await super.commit(transaction);
    return revision && (this.latest = revision);
  }
}

/** The memory client, with what a test needs beyond the ports: repeatable identities, the past, and every object. */
export class TestStore {
  readonly client: FullClient;
  readonly admission: AdmissionHook[];
  /** The uid of every object that has existed. */
  readonly uids = new Set<string>();
  private readonly backend = new CountingBackend(HISTORY_LIMIT);
  private readonly kinds = new Map<string, Query>();
  private readonly births = new Map<string, number>();
  private readonly options: StoreOptions;

  constructor(clock: Clock, admission: readonly AdmissionHook[] = []) {
    this.admission = [...admission];
    this.options = { clock, admission: this.admission, seed: 0, isPrivate: true };
    const client = createStoreClient(this.backend, this.options);
    this.client = {
      ...client,
      create: (object: KubeObject, options?: WriteOptions) => this.create(object, options),
      // An update creates some kinds.
      update: async (object: KubeObject, options?: WriteOptions) => this.note(await client.update(object, options)),
    } as FullClient;
  }

  /** Rises with every change. */
  get revision(): number {
    return this.backend.latest;
  }

  /** A client for the simulation. */
  insideClient(): Ports {
    return createInsideClient(this.client, this.backend);
  }

  /** Every object, of every kind. */
  async objects(): Promise<KubeObject[]> {
    const pages = await Promise.all([...this.kinds.values()].map((query) => listAll(this.client, query)));
    return pages.flatMap(({ items }) => items);
  }

  /** Lists as a cache would that had stopped at this revision. */
  listerAt(revision: number): Pick<FullClient, "list"> {
    const past = Object.create(this.backend) as Backend;
    past.range = (range) => this.backend.range({ ...range, revision });
    return createStoreClient(past, this.options);
  }

  /** Gives an object a new resourceVersion, as a rival's write would, and leaves it as it was. */
  async touch(ref: Ref): Promise<void> {
    const rival = createStoreClient(this.backend, { ...this.options, admission: [] });
    const object = await rival.get(ref);
    if (!object) return;
    const labels = { ...object.metadata.labels, [TOUCH_LABEL]: "" };
    const { metadata } = await rival.update({ ...object, metadata: { ...object.metadata, labels } });
    await rival.update({ ...object, metadata: { ...object.metadata, resourceVersion: metadata.resourceVersion } });
  }

  /**
   * What the server picks at random depends only on the object's name and how often that has been used. So a fault
   * that changes the order of creates changes no uid, nor a digest that is salted with one.
   */
  private async create(object: KubeObject, options: WriteOptions | undefined): Promise<KubeObject> {
    const [name, generateName, namespace] = ["name", "generateName", "namespace"].map((field) =>
      getIn(object, ["metadata", field]),
    );
    const identity = JSON.stringify([
      getIn(object, ["kind"]),
      getIn(object, ["apiVersion"]),
      namespace,
      name || generateName,
    ]);
    const births = this.births.get(identity) ?? 0;
    const seed = createHash("sha256").update(`${births} ${identity}`).digest().readUInt32BE();
    // Generated names are counted at once, so that concurrent creates get different ones.
    if (!name) this.births.set(identity, births + 1);
    const created = await createStoreClient(this.backend, { ...this.options, seed }).create(object, options);
    if (name) this.births.set(identity, births + 1);
    return this.note(created);
  }

  private note(object: KubeObject): KubeObject {
    const { apiVersion, kind, metadata } = object;
    this.kinds.set(`${groupOf(apiVersion)} ${kind}`, { apiVersion, kind });
    this.uids.add(metadata.uid!);
    return object;
  }
}
