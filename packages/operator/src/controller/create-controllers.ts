import { type Catalog, kindIn, type KubeObject } from "@deploywright/model";
import type { Ports } from "@deploywright/operations";
import { type Controller, type ControllerOptions, createController, type WatchQuery } from "@deploywright/runtime";
import { type PassSettings, runPass } from "./pass.js";
import type { ControllerSettings } from "./settings.js";

/** Where an operator's controllers run. */
export type OperatorHost = Pick<ControllerOptions, "logger" | "metrics" | "clock" | "onError"> & {
  /** Any client. It needs the rights that `manifests` grants. */
  readonly client: Ports;
  /** The only namespaces to watch. Default: those of the definition, else all. */
  readonly namespaces?: readonly string[] | undefined;
};

/** The plain controller that carries out a definition. */
export function controllerFor(
  settings: ControllerSettings,
  catalog: Catalog,
  { namespaces, ...host }: OperatorHost,
  onChildren?: PassSettings["onChildren"],
): Controller {
  const { permissions, ownsStatus, finalizer, owns = [], watches = [], ...options } = settings.definition;
  const watched = <Q extends WatchQuery>(query: Q): Q => {
    const hasNoNamespace = kindIn(catalog, query.apiVersion, query.kind).namespaced === false;
    return namespaces === undefined || query.namespace || query.namespaces || hasNoNamespace
      ? query
      : { ...query, namespaces };
  };
  const pass: PassSettings = { ...settings, catalog, owns: owns.map(watched), onChildren, hostClient: host.client };
  return createController<KubeObject>({
    ...options,
    ...host,
    name: settings.name,
    catalog,
    for: watched(options.for),
    owns: pass.owns,
    watches: watches.map((watch) => ({ ...watch, query: watched(watch.query) })),
    // Its own status write says nothing new.
    skipStatusChanges: settings.ownsStatus,
    reconcile: (resource, context) => runPass(pass, resource, context),
  });
}
