import { type Catalog, groupOf, kindIn, type Query } from "@deploywright/model";
import { isSameKind, type WatchQuery } from "@deploywright/runtime";
import { detailsOf, type KindDetails } from "../kind/define-kind.js";
import type { ControllerDefinition } from "./define-controller.js";

/** A controller's definition with its defaults decided. */
export type ControllerSettings = {
  /** Each entry of `owns` that states no namespace has those of `for`. */
  readonly definition: ControllerDefinition;
  readonly name: string;
  readonly finalizer: string;
  readonly ownsStatus: boolean;
  /** Another controller of the operator writes the status of the same resources. */
  readonly sharesStatus: boolean;
  /** The type of its condition. */
  readonly readyType: string;
  /** The resources whose status some controller of the operator writes. */
  readonly reported: readonly Query[];
  /** The resource's kind, if it is a defined one. */
  readonly defined: KindDetails | undefined;
};

export function settingsOf(
  definitions: readonly ControllerDefinition[],
  operator: string,
  catalog: Catalog,
): ControllerSettings[] {
  const writers = definitions.filter(({ for: { apiVersion, kind }, ownsStatus }) => {
    const known = kindIn(catalog, apiVersion, kind);
    return ownsStatus ?? (known.origin !== "builtIn" && known.hasStatus);
  });
  return definitions.map((definition) => {
    const { apiVersion, kind, namespace, namespaces } = definition.for;
    const { name = kind.toLowerCase(), finalizer = `${operator}.${groupOf(apiVersion) || "core"}/${name}` } =
      definition;
    const owns = definition.owns?.map((query) =>
      (query.namespace ?? query.namespaces) === undefined ? { ...query, namespace, namespaces } : query,
    );
    const [first, second] = writers.filter((writer) => overlap(writer.for, definition.for));
    return {
      definition: { ...definition, owns: owns ?? [] },
      name,
      finalizer,
      ownsStatus: writers.includes(definition),
      sharesStatus: second !== undefined,
      readyType: first === definition ? "Ready" : `${camelCase(name)}Ready`,
      reported: writers.map((writer) => writer.for),
      defined: detailsOf(definition.for),
    };
  });
}

/** Queries that each narrow a kind in their own way are taken to divide it. */
function overlap(a: WatchQuery, b: WatchQuery): boolean {
  const limits = (query: WatchQuery) => [
    query.labelSelector,
    query.fieldSelector,
    query.namespace ?? query.namespaces?.join(),
  ];
  const others = limits(b);
  return isSameKind(a, b) && limits(a).every((limit, at) => !limit || !others[at] || limit === others[at]);
}

const camelCase = (name: string): string =>
  name.replace(/(?:^|[^a-z0-9]+)([a-z0-9]?)/gi, (_, initial: string) => initial.toUpperCase());
