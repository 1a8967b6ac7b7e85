import { type Catalog, groupOf, kindIn } from "@deploywright/model";
import { detailsOf } from "../kind/define-kind.js";
import type { OpenApiSchema } from "../schema/openapi.js";
import type { ControllerDefinition } from "./define-controller.js";

/** A controller's definition with its defaults decided. */
export type ControllerSettings = {
  readonly definition: ControllerDefinition;
  readonly name: string;
  readonly finalizer: string;
  readonly ownsStatus: boolean;
  /** The schema of the whole resource, if its kind is a defined one. */
  readonly schema: OpenApiSchema | undefined;
};

export function settingsOf(definition: ControllerDefinition, operator: string, catalog: Catalog): ControllerSettings {
  const { apiVersion, kind } = definition.for;
  const known = kindIn(catalog, apiVersion, kind);
  const {
    name = kind.toLowerCase(),
    finalizer = `${operator}.${groupOf(apiVersion) || "core"}/${name}`,
    ownsStatus = known.origin !== "builtIn" && known.hasStatus,
  } = definition;
  return { definition, name, finalizer, ownsStatus, schema: detailsOf(definition.for)?.schema };
}
