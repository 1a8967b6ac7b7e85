import {
  distinctLocations,
  inventoryRef,
  inventoryToWrite,
  type Location,
  locationKey,
  readInventory,
  type SetIdentity,
} from "@deploywright/core";
import { DeploywrightError, hasReason, type KubeObject, type Ref } from "@deploywright/model";
import { callHost } from "../port/host-error.js";
import type { Client, Deleter, DryRunner } from "../port/ports.js";
import { readObject } from "../port/read.js";
import { retryOnConflict } from "../port/retry.js";
import { writeObject } from "../port/write.js";
import { deleteIfThere } from "../reconcile/delete.js";

/** The failure becomes every member's, and is about a ConfigMap that the caller never declared. */
function explain(error: unknown): never {
  if (!hasReason(error, "NotFound", "Forbidden")) throw error;
  throw new DeploywrightError(error.reason, `the set cannot store its inventory: ${error.message}`, error);
}

/** A set's inventory on the host. It is written only when its content changes. */
export class StoredInventory {
  readonly ref: Ref;
  private stored: KubeObject | undefined;

  constructor(
    private readonly client: Client & Partial<DryRunner>,
    private readonly identity: SetIdentity,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.ref = inventoryRef(identity);
  }

  /** Always past any cache: an old copy could list a kind that is no longer listed, and its objects would leak. */
  async load(): Promise<void> {
    const stored = await readObject(this.client, this.ref, { fresh: true, signal: this.signal });
    this.stored =
      stored === undefined ? undefined : { ...stored, apiVersion: this.ref.apiVersion, kind: this.ref.kind };
    readInventory(this.stored);
  }

  /** What it lists, together with `declared`. */
  locationsWith(declared: readonly Location[]): Location[] {
    return distinctLocations([...readInventory(this.stored), ...declared]);
  }

  add(declared: readonly Location[]): Promise<void> {
    return this.change(() => this.write(this.locationsWith(declared))).catch(explain);
  }

  /** Asks the server whether {@link add} would be allowed. */
  async check(declared: readonly Location[]): Promise<void> {
    const body = inventoryToWrite(this.identity, this.stored, this.locationsWith(declared));
    if (body === undefined) return;
    const verb = this.stored ? "update" : "create";
    const options = { fieldManager: this.identity.fieldManager, signal: this.signal };
    await callHost(verb, this.ref, async () => this.client.dryRun?.(verb, body, options)).catch(explain);
  }

  get exists(): boolean {
    return this.stored !== undefined;
  }

  /** Forgets locations that hold nothing of ours any more. An empty inventory is deleted. */
  remove(emptied: readonly Location[], deleter: Deleter): Promise<void> {
    const keys = new Set(emptied.map(locationKey));
    return this.change(async () => {
      const rest = readInventory(this.stored).filter((location) => !keys.has(locationKey(location)));
      if (rest.length > 0 || this.stored === undefined) return this.write(rest);
      const { uid, resourceVersion } = this.stored.metadata;
      await deleteIfThere(deleter, this.ref, { uid, resourceVersion, signal: this.signal });
    });
  }

  private change(step: () => Promise<void>): Promise<void> {
    return retryOnConflict(async (lostRace) => {
      if (lostRace) await this.load();
      await step();
    }, this.signal);
  }

  private async write(locations: readonly Location[]): Promise<void> {
    const body = inventoryToWrite(this.identity, this.stored, locations);
    if (body === undefined) return;
    const verb = this.stored ? "update" : "create";
    const options = { fieldManager: this.identity.fieldManager, signal: this.signal };
    this.stored = await writeObject(this.client, verb, body, options);
  }
}
