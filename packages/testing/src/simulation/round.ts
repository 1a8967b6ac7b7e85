import { eventRef, nextEventObject } from "@deploywright/core";
import {
  controllerOf,
  type JsonObject,
  type KubeObject,
  labelMatcher,
  type LabelSelectorInput,
  type ObjectMeta,
  type OwnerReference,
  refOf,
} from "@deploywright/model";
import {
  callHost,
  type Client,
  type Deleter,
  listAll,
  type Lister,
  readObject,
  type StatusWriter,
} from "@deploywright/operations";

export type SimulationClient = Client & Deleter & StatusWriter & Lister;
export type Subject = { apiVersion: string; kind: string; metadata: ObjectMeta; status?: object };
export type KindRef = { readonly apiVersion: string; readonly kind: string };

export const POD = { apiVersion: "v1", kind: "Pod" };
export const NODE = { apiVersion: "v1", kind: "Node" };
export const REPLICA_SET = { apiVersion: "apps/v1", kind: "ReplicaSet" };

export const CONTROLLER_MANAGER = "kube-controller-manager";

/** One turn of every simulated controller. It lists each kind once, and sees its own writes. */
export class Round {
  /** Writes that changed something, or lost a race. */
  changes = 0;
  /** When the first wait that ends by itself does so: a pod's start, or minReadySeconds. */
  waitEndsAt = Infinity;
  /** When the first deadline passes. */
  deadlineAt = Infinity;
  private readonly kinds = new Map<string, Map<string, Subject>>();

  constructor(
    private readonly client: SimulationClient,
    readonly now: number,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Whether the end of a wait has come. If not, another round is due then. */
  hasReached(time: number): boolean {
    if (time > this.now) this.waitEndsAt = Math.min(this.waitEndsAt, time);
    return time <= this.now;
  }

  /** Whether a deadline has come. If not, another round is due then. */
  isOverdue(time: number): boolean {
    if (time > this.now) this.deadlineAt = Math.min(this.deadlineAt, time);
    return time <= this.now;
  }

  async all<T extends Subject>(kind: KindRef): Promise<T[]> {
    let objects = this.kinds.get(kind.kind);
    if (!objects) {
      const { items } = await listAll<Subject>(this.client, kind, { signal: this.signal });
      this.kinds.set(kind.kind, (objects = new Map(items.map((item) => [keyOf(item), item]))));
    }
    return [...objects.values()] as T[];
  }

  /** How many objects of a kind that has been listed there are. */
  count({ kind }: KindRef): number {
    return this.kinds.get(kind)?.size ?? 0;
  }

  /** The objects that an owner controls, once it has adopted the orphans that match and released those that do not. */
  async claim<T extends Subject>(
    owner: Subject & { spec: { selector: LabelSelectorInput } },
    kind: KindRef,
  ): Promise<T[]> {
    const { uid, namespace } = owner.metadata;
    const matches = labelMatcher(owner.spec.selector);
    const claimed: T[] = [];
    for (const object of await this.all<T>(kind)) {
      const { metadata } = object;
      const controller = controllerOf(object);
      if (metadata.namespace !== namespace || (controller && controller.uid !== uid)) continue;
      const isMatch = matches(metadata.labels);
      if (controller && isMatch) claimed.push(object);
      else if (!isTerminating(owner) && (controller || (isMatch && !isTerminating(object)))) {
        const ownerReferences = (metadata.ownerReferences ?? []).filter((reference) => reference.uid !== uid);
        if (isMatch) ownerReferences.push(controlledBy(owner));
        const written = await this.update({ ...object, metadata: { ...metadata, ownerReferences } });
        if (isMatch) claimed.push(written);
      }
    }
    return claimed;
  }

  create<T extends Subject>(object: Omit<T, "metadata"> & { metadata: Partial<ObjectMeta> }): Promise<T> {
    return this.write("create", object as T, CONTROLLER_MANAGER);
  }

  update<T extends Subject>(object: T): Promise<T> {
    return this.write("update", object, CONTROLLER_MANAGER);
  }

  /** Writes a status, unless the object has it already. */
  async setStatus<T extends Subject>(object: T, status: T["status"], manager = CONTROLLER_MANAGER): Promise<T> {
    return equalButForZeros(status, object.status) ? object : this.updateStatus({ ...object, status }, manager);
  }

  updateStatus<T extends Subject>(object: T, manager = CONTROLLER_MANAGER): Promise<T> {
    return this.write("updateStatus", object, manager);
  }

  async delete(object: Subject): Promise<void> {
    if (isTerminating(object)) return;
    const ref = refOf(object);
    const { signal } = this;
    await callHost("delete", ref, () => this.client.delete(ref, { uid: object.metadata.uid, signal }));
    this.changes++;
    // A finalizer may hold it.
    const left = await readObject<Subject>(this.client, ref, { signal });
    if (left) this.remember(left);
    else this.kinds.get(object.kind)?.delete(keyOf(object));
  }

  /** Records a Warning Event, once for each object and message. */
  async warn(object: Subject, component: string, reason: string, message: string): Promise<void> {
    const about = { ...refOf(object), uid: object.metadata.uid };
    const series = { about, component, type: "Warning", reason, message, count: 1, combined: false };
    if (await readObject(this.client, eventRef(series), { signal: this.signal })) return;
    await this.write("create", nextEventObject(series, undefined, this.now), component);
  }

  private async write<T extends Subject>(
    verb: "create" | "update" | "updateStatus",
    object: T,
    fieldManager: string,
  ): Promise<T> {
    // The server keeps the managedFields that it has, and they are most of an object.
    const body = { ...object, metadata: { ...object.metadata, managedFields: undefined } };
    const written = await callHost(verb === "create" ? verb : "update", undefined, () =>
      this.client[verb](body as KubeObject, { fieldManager, signal: this.signal }),
    );
    if (written.metadata.resourceVersion !== object.metadata.resourceVersion) this.changes++;
    this.remember(written);
    return written as T;
  }

  private remember(object: Subject): void {
    this.kinds.get(object.kind)?.set(keyOf(object), object);
  }
}

const keyOf = ({ metadata }: Subject): string => `${metadata.namespace}/${metadata.name}`;

export const isTerminating = ({ metadata }: Subject): boolean => metadata.deletionTimestamp !== undefined;

export function controlledBy({ apiVersion, kind, metadata }: Subject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? "", controller: true, blockOwnerDeletion: true };
}

/** The server drops some zeros and keeps others, so none of them tells two statuses apart. */
function equalButForZeros(a: unknown, b: unknown): boolean {
  if (!isContainer(a) && !isContainer(b)) return a === b || (!a && !b);
  const left = isContainer(a) ? a : {};
  const right = isContainer(b) ? b : {};
  for (const key in left) if (!equalButForZeros(left[key], right[key])) return false;
  for (const key in right) if (!(key in left) && !equalButForZeros(undefined, right[key])) return false;
  return true;
}

const isContainer = (value: unknown): value is JsonObject => typeof value === "object" && value !== null;
