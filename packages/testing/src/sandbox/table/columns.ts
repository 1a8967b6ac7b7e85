// The columns that `kubectl get` shows.
import { AGE, ageOf, builtInColumnsOf, type Catalog, type Column, type Kind, NAME } from "@deploywright/model";
import { versionIn } from "../definition.js";
import { compileJsonPath } from "./json-path.js";

type PrinterColumn = Omit<Column, "cell"> & { readonly jsonPath: string };

const SCALE = { apiVersion: "autoscaling/v1", kind: "Scale" };
const CREATED_AT: Column = { name: "Created At", type: "date", cell: ({ metadata }) => metadata.creationTimestamp };

export function columnsIn(catalog: Catalog, kind: Kind, subresource: string | undefined): readonly Column[] {
  if (subresource === "scale") return builtInColumnsOf(SCALE)!;
  if (!kind.isCustom) return builtInColumnsOf(kind) ?? [NAME, CREATED_AT];
  const stated = versionIn(catalog, kind)?.additionalPrinterColumns as PrinterColumn[] | undefined;
  return [NAME, ...(stated?.length ? stated.map(printerColumn) : [{ ...AGE, type: "date" }])];
}

function printerColumn({ jsonPath, ...definition }: PrinterColumn): Column {
  const find = compileJsonPath(jsonPath);
  // Of several matches, a server shows the first.
  return { ...definition, cell: (object, now) => cellOf(find(object)[0], definition.type, now) };
}

/** A value of another type than its column's is left out. */
function cellOf(value: unknown, type: string, now: number): unknown {
  if (value === undefined || value === null) return undefined;
  if (type === "string") return typeof value === "string" ? value : JSON.stringify(value);
  if (type === "date") return typeof value === "string" ? ageOf(value, now) : undefined;
  if (type === "integer") return typeof value === "number" ? Math.trunc(value) : undefined;
  return typeof value === type ? value : undefined;
}
