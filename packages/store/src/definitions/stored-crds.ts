import { attempt, type Catalog, CRD_KIND, extendCatalog, isLeft, type KubeObject, unwrap } from "@deploywright/model";
import type { Logger } from "@deploywright/operations";
import { type Backend, type Entry, scan } from "../backend/backend.js";
import { decodeObject } from "../backend/codec.js";
import { CRDS_WRITTEN, queryPrefix } from "../backend/keys.js";
import type { Served } from "../context/store.js";
import { isInEffect } from "./crd.js";

/** What one stored CRD added to the catalog. `crd` is missing if it takes no effect. */
type Layer = { readonly revision: number; readonly catalog: Catalog; readonly crd?: KubeObject };

/** A catalog plus the CRDs that a back end holds. It costs one small read to learn that none has changed. */
export class StoredCrds {
  /** As of the last {@link refresh}. It is always right about the built-in kinds. */
  latest: Served;
  /** Oldest first, so that a new CRD leaves the others compiled. */
  private layers: Layer[] = [];

  constructor(
    private readonly backend: Backend,
    private readonly base: Catalog,
    private readonly logger: Logger,
  ) {
    this.latest = { catalog: base, crds: [], revision: -1 };
  }

  async refresh(signal: AbortSignal | undefined): Promise<Served> {
    const revision = (await this.backend.get(CRDS_WRITTEN, signal))?.revision ?? 0;
    if (revision === this.latest.revision) return this.latest;
    const entries: Entry[] = [];
    for await (const entry of scan(this.backend, queryPrefix(CRD_KIND), signal)) entries.push(entry);
    entries.sort((a, b) => a.revision - b.revision);

    const firstNew = entries.findIndex((entry, index) => entry.revision !== this.layers[index]?.revision);
    const layers = this.layers.slice(0, firstNew === -1 ? entries.length : firstNew);
    for (const entry of entries.slice(layers.length))
      layers.push(this.read(entry, layers.at(-1)?.catalog ?? this.base));
    this.layers = layers;
    this.latest = {
      catalog: layers.at(-1)?.catalog ?? this.base,
      crds: layers.flatMap(({ crd }) => crd ?? []),
      revision,
    };
    return this.latest;
  }

  /** An earlier release stored CRDs unchecked, and a bad one must not stop the others. */
  private read(entry: Entry, catalog: Catalog): Layer {
    const read = attempt(() => {
      const crd = decodeObject(entry);
      return isInEffect(crd) ? { crd, catalog: unwrap(extendCatalog(catalog, [crd])) } : { catalog };
    });
    if (!isLeft(read)) return { revision: entry.revision, ...read.right };
    this.logger.warn({ err: read.left }, "a stored CustomResourceDefinition is invalid, and takes no effect");
    return { revision: entry.revision, catalog };
  }
}
