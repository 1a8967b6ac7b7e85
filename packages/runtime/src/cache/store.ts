import { controllerOf, type KubeObject } from "@deploywright/model";
import type { ObjectKey } from "./key.js";

/** One change to a cache. A DELETED carries the object's last known state. */
export type CacheChange =
  | { type: "ADDED" | "DELETED"; object: KubeObject; previous?: undefined }
  | { type: "MODIFIED"; object: KubeObject; previous: KubeObject };

/** Objects as a watch last showed them. They are shared: pass them through `copyOut` before users see them. */
export interface Watched {
  get(key: ObjectKey): KubeObject | undefined;
  list(namespace?: string): KubeObject[];
}

/** The objects of one watch, by name and by their controller. */
export class Store implements Watched {
  private readonly namespaces = new Map<string, Map<string, KubeObject>>();
  /** Built when it is first asked for. */
  private byController: Map<string, Set<KubeObject>> | undefined;

  constructor(private readonly onChange: (change: CacheChange) => void) {}

  /** Whether it holds objects that have no namespace. */
  get isClusterScoped(): boolean {
    return this.namespaces.has("");
  }

  get({ namespace, name }: ObjectKey): KubeObject | undefined {
    return this.namespaces.get(namespace ?? "")?.get(name);
  }

  list(namespace?: string): KubeObject[] {
    if (namespace) return [...(this.namespaces.get(namespace)?.values() ?? [])];
    const objects: KubeObject[] = [];
    for (const named of this.namespaces.values()) for (const object of named.values()) objects.push(object);
    return objects;
  }

  /** The objects whose controller reference has this uid. */
  controlledBy(uid: string): KubeObject[] {
    if (this.byController === undefined) {
      this.byController = new Map();
      for (const object of this.list()) this.index(object);
    }
    return [...(this.byController.get(uid) ?? [])];
  }

  put(object: KubeObject): void {
    const { namespace = "", name, uid } = object.metadata;
    let previous = this.get(object.metadata);
    if (previous !== undefined && previous.metadata.uid !== uid) {
      this.remove(previous);
      previous = undefined;
    }
    const named = this.namespaces.get(namespace);
    if (named === undefined) this.namespaces.set(namespace, new Map([[name, object]]));
    else named.set(name, object);
    if (previous !== undefined) this.unindex(previous);
    this.index(object);
    this.onChange(previous === undefined ? { type: "ADDED", object } : { type: "MODIFIED", object, previous });
  }

  remove(object: KubeObject): void {
    const { namespace = "", name } = object.metadata;
    const named = this.namespaces.get(namespace);
    const held = named?.get(name);
    if (named === undefined || held === undefined) return;
    named.delete(name);
    if (named.size === 0) this.namespaces.delete(namespace);
    this.unindex(held);
    this.onChange({ type: "DELETED", object });
  }

  private index(object: KubeObject): void {
    if (this.byController === undefined) return;
    const uid = controllerUid(object);
    if (uid !== undefined)
      this.byController.set(uid, (this.byController.get(uid) ?? new Set<KubeObject>()).add(object));
  }

  private unindex(object: KubeObject): void {
    if (this.byController === undefined) return;
    const uid = controllerUid(object) ?? "";
    const siblings = this.byController.get(uid);
    if (siblings?.delete(object) && siblings.size === 0) this.byController.delete(uid);
  }
}

export const controllerUid = (object: KubeObject | undefined): string | undefined =>
  object === undefined ? undefined : controllerOf(object)?.uid;
