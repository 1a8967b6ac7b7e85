// Objects as the JSON that a client asked for: whole, as metadata, or as a Table.
import { type Catalog, type KubeObject, quote } from "@deploywright/model";
import type { Page } from "@deploywright/operations";
import { listKindIn } from "./definition.js";
import type { LargeIntegers } from "./large-integers.js";
import { negotiate } from "./media.js";
import type { Route } from "./route.js";
import { badRequest } from "./status.js";
import { columnsIn } from "./table/columns.js";

const META = "meta.k8s.io/v1";
const TABLE = `${META}/Table`;
const FORMS = [TABLE, `${META}/PartialObjectMetadata`, `${META}/PartialObjectMetadataList`];

export type Renderer = {
  object(object: KubeObject): string;
  page(page: Page): string;
};

type Asked = Pick<Route, "kind" | "subresource"> & {
  readonly accept: string | undefined;
  readonly includeObject: string | null;
};

type Context = { readonly catalog: Catalog; readonly integers: LargeIntegers; readonly now: () => number };

const metadataOf = ({ metadata }: KubeObject): object => ({
  kind: "PartialObjectMetadata",
  apiVersion: META,
  metadata,
});

const ROW_OBJECTS = new Map<string, (object: KubeObject) => object | null>([
  ["Metadata", metadataOf],
  ["Object", (object) => object],
  ["None", () => null],
]);

/** Throws if the client accepts nothing that we write. Call it before the request has any effect. */
export function createRenderer(asked: Asked, { catalog, integers, now }: Context): Renderer {
  const { kind, subresource, accept, includeObject } = asked;
  const form = negotiate(accept, FORMS);

  // Each item is written apart, as each has digits of its own.
  function collection(head: object, field: string, page: Page, view: (object: KubeObject) => object): string {
    const metadata = { resourceVersion: page.resourceVersion, continue: page.continue };
    const items = page.items.map((object) => integers.write(kind, object, view(object)));
    return `${JSON.stringify({ ...head, metadata }).slice(0, -1)},"${field}":[${items.join(",")}]}`;
  }

  if (form === TABLE) {
    const rowObject = ROW_OBJECTS.get(includeObject || "Metadata");
    if (!rowObject) throw badRequest(`includeObject must be Metadata, Object or None, not ${quote(includeObject!)}`);
    const columns = columnsIn(catalog, kind, subresource);
    const columnDefinitions = columns.map(({ name, type, format = "", description = "", priority = 0 }) => ({
      name,
      type,
      format,
      description,
      priority,
    }));
    const page = (rows: Page): string =>
      collection({ kind: "Table", apiVersion: META, columnDefinitions }, "rows", rows, (object) => ({
        cells: columns.map(({ cell }) => cell(object, now()) ?? null),
        object: rowObject(object),
      }));
    return { page, object: (object) => page({ items: [object], resourceVersion: object.metadata.resourceVersion! }) };
  }
  if (form) {
    return {
      object: (object) => JSON.stringify(metadataOf(object)),
      page: (page) => collection({ kind: "PartialObjectMetadataList", apiVersion: META }, "items", page, metadataOf),
    };
  }
  // The items of a built-in kind do not say what they are.
  const itemOf = (object: KubeObject): object =>
    kind.isCustom ? object : { ...object, apiVersion: undefined, kind: undefined };
  return {
    object: (object) => integers.write(kind, object, object),
    page: (page) => collection({ kind: listKindIn(catalog, kind), apiVersion: kind.apiVersion }, "items", page, itemOf),
  };
}
