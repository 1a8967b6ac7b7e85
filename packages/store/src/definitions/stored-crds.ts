import {
  attempt,
  type Catalog,
  CRD_KIND,
  type Definition,
  definitionOf,
  hasReason,
  isLeft,
  withDefinitions,
} from "@deploywright/model";
import type { Logger } from "@deploywright/operations";
import { type Backend, type Entry, scan } from "../backend/backend.js";
import { decodeObject } from "../backend/codec.js";
import { CRDS_WRITTEN, queryPrefix } from "../backend/keys.js";
import type { Served } from "../context/store.js";
import { isInEffect } from "./crd.js";

/** The stored CRDs by key, oldest first. `definition` is missing if one takes no effect. */
type Stored = Map<string, { readonly revision: number; readonly definition: Definition | undefined }>;

const NEVER_ABORTS = /* @__PURE__ */ new AbortController().signal;

/** A catalog plus the CRDs that a back end holds. It costs one small read to learn that none has changed. */
export class StoredCrds {
  /** As of the last {@link refresh}. It is always right about the built-in kinds. */
  latest: Served;
  /** Kept, so that a write of one CRD leaves the others compiled. */
  private stored: Stored = new Map();

  /** `isPrivate`: the back end's history is at hand, so only the changes need to be read. */
  constructor(
    private readonly backend: Backend,
    private readonly base: Catalog,
    private readonly logger: Logger,
    private readonly isPrivate: boolean,
  ) {
    this.latest = { catalog: base, crds: [], revision: -1 };
  }

  async refresh(signal: AbortSignal | undefined): Promise<Served> {
    const revision = (await this.backend.get(CRDS_WRITTEN, signal))?.revision ?? 0;
    if (revision === this.latest.revision) return this.latest;
    const mayCatchUp = this.isPrivate && this.latest.revision > 0 && this.latest.revision < revision;
    this.stored = (mayCatchUp ? await this.catchUp(revision) : undefined) ?? (await this.readAll(signal));

    const definitions: Definition[] = [];
    for (const { definition } of this.stored.values()) if (definition) definitions.push(definition);
    // An earlier release let two define one kind. The later one counts.
    definitions.reverse();
    return (this.latest = { catalog: withDefinitions(this.base, definitions), crds: definitions, revision });
  }

  private async readAll(signal: AbortSignal | undefined): Promise<Stored> {
    const entries: Entry[] = [];
    for await (const entry of scan(this.backend, queryPrefix(CRD_KIND), signal)) entries.push(entry);
    return new Map(entries.sort((a, b) => a.revision - b.revision).map((entry) => [entry.key, this.read(entry)]));
  }

  /** Undefined if history no longer reaches back to the last refresh. */
  private async catchUp(until: number): Promise<Stored | undefined> {
    const stored = new Map(this.stored);
    try {
      for await (const batch of this.backend.watch(queryPrefix(CRD_KIND), this.latest.revision, NEVER_ABORTS)) {
        for (const { key, value, revision } of batch.changes) {
          stored.delete(key);
          if (value !== undefined) stored.set(key, this.read({ key, value, revision }));
        }
        if (batch.revision >= until) break;
      }
      return stored;
    } catch (error) {
      if (hasReason(error, "Expired")) return undefined;
      throw error;
    }
  }

  /** An earlier release stored CRDs unchecked, and a bad one must not stop the others. */
  private read(entry: Entry): { revision: number; definition: Definition | undefined } {
    const { key, revision } = entry;
    const known = this.stored.get(key);
    if (known?.revision === revision) return known;
    const read = attempt(() => {
      const crd = decodeObject(entry);
      return isInEffect(crd) ? definitionOf(crd) : undefined;
    });
    if (!isLeft(read)) return { revision, definition: read.right };
    this.logger.warn({ err: read.left }, "a stored CustomResourceDefinition is invalid, and takes no effect");
    return { revision, definition: undefined };
  }
}
