import { isDeepStrictEqual } from "node:util";
import { type Catalog, normalize, validate, type Violation } from "deploywright";

/** A write that was sent to kube-apiserver 1.34, and its answer. With `old`, as that was sent, it is an update. */
export type RecordedWrite = { name: string; object: any; old?: any; stored?: any; invalid?: Violation[] };

/** Fields and reasons as a sorted set. The messages are our own. */
export function faultsOf(violations: readonly Pick<Violation, "field" | "reason">[]): string[] {
  return [...new Set(violations.map(({ field, reason }) => `${field} ${reason}`))].sort();
}

/** The writes on which `validate` or `normalize` departs from the server, with both answers. */
export function disagreements(writes: readonly RecordedWrite[], catalog: Catalog) {
  return writes.flatMap(
    ({ name, object, old, stored, invalid = [] }): { name: string; ours: unknown; server: unknown }[] => {
      const previous = old && normalize(old, { catalog });
      const ours = faultsOf(validate(object, { catalog, previous }));
      if (ours.join() !== faultsOf(invalid).join()) return [{ name, ours, server: faultsOf(invalid) }];
      if (!stored) return [];
      // Through JSON, since jest's objects and Node's have different prototypes.
      const [normal, expected] = JSON.parse(JSON.stringify([normalize(object, { catalog }), stored]));
      return isDeepStrictEqual(normal, expected) ? [] : [{ name, ours: normal, server: expected }];
    },
  );
}
