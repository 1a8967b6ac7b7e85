import type { Catalog } from "./catalog/catalog.js";
import { kindOfObject, readAsKind } from "./catalog/read.js";
import { catalogOrBuiltIn } from "./kinds/catalog.js";
import { type JsonObject, setOwn } from "./object/json.js";
import type { ObjectInput, Stored } from "./object/object.js";

/** What {@link normalize} takes beyond the object. */
export type NormalizeOptions = {
  /** The kinds that are known. Default: the built-in ones. */
  readonly catalog?: Catalog | undefined;
};

/**
 * The object as the server would store it: defaults filled in, zeros and nulls dropped, quantities canonical.
 * The metadata that the server assigns is left out, and so is a status that has a subresource.
 *
 * With a `catalog`, the fields that its kinds lack are pruned, and a custom resource gets its CRD's defaults, those of
 * its status included. Without one, an unknown field stays as it is. A wrongly typed field always does.
 *
 * @throws only for what is no Kubernetes object at all: no kind, cyclic, or past the limits.
 * @example
 * normalize(widget, { catalog }).spec.replicas; // the CRD's default
 */
export function normalize<T extends ObjectInput>(object: T, options?: NormalizeOptions): Stored<T>;
/** As the callback of `map`, which passes an index: with the built-in kinds. */
export function normalize<T extends ObjectInput>(object: T, index: number): Stored<T>;
/** With the built-in kinds. */
export function normalize<T extends ObjectInput>(object: T): Stored<T>;
export function normalize<T extends ObjectInput>(object: T, options?: NormalizeOptions | number): Stored<T> {
  const catalog = typeof options === "object" ? options?.catalog : undefined;
  const kind = kindOfObject(catalogOrBuiltIn(catalog), object);
  const wronglyTyped: [JsonObject, string, unknown][] = [];
  const normal = readAsKind(object, kind, {
    dropUnknown: catalog !== undefined && kind.hasSchema,
    onWrongType: (...field) => wronglyTyped.push(field),
  });
  kind.onCreate?.(normal);
  if (wronglyTyped.length === 0) return (kind.asStored?.(normal) ?? normal) as Stored<T>;
  for (const [parent, key, value] of wronglyTyped) setOwn(parent, key, value);
  return normal as Stored<T>;
}
