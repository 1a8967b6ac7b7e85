import {
  type Catalog,
  DeploywrightError,
  OptionChecker,
  dnsLabelProblem,
  extendCatalog,
  isObject,
  labelKeyProblem,
  type Query,
  quote,
  unwrap,
} from "@deploywright/model";
import type { Controller } from "@deploywright/runtime";
import { controllerFor, type OperatorHost } from "./controller/create-controllers.js";
import { type ControllerDefinition, defineController } from "./controller/define-controller.js";
import type { PassSettings } from "./controller/pass.js";
import { type ControllerSettings, settingsOf } from "./controller/settings.js";
import { detailsOf, type KindDetails } from "./kind/define-kind.js";

/** What {@link defineOperator} takes. */
export type OperatorOptions = {
  /** A DNS label. It names the ServiceAccount, the Roles, the Deployment and the Lease. */
  readonly name: string;
  /** Each comes from `defineController`. */
  readonly controllers: readonly { readonly for: Query; reconcile(resource: never, context: never): unknown }[];
  /** More defined kinds to install and serve webhooks for. Those that a controller is `for` or `owns` need no mention. */
  readonly kinds?: readonly Query[];
  /** Other people's CRDs, for their plurals, scopes and schemas. Without one, RBAC guesses a plural from the kind. */
  readonly catalog?: Catalog | undefined;
  /**
   * The only namespaces to watch, wherever it runs: in `main`, in `manifests` and in a test cluster. One installation
   * can name others, with `--watch-namespace`. Default: all.
   */
  readonly namespaces?: readonly string[] | undefined;
};

/** An operator's definition, checked and completed. */
export type Parts = {
  readonly name: string;
  readonly controllers: readonly ControllerSettings[];
  readonly kinds: readonly KindDetails[];
  /** The given catalog, and the operator's own kinds. */
  readonly catalog: Catalog;
  readonly namespaces: readonly string[] | undefined;
};

// "-webhooks" is added for the Service, whose name is a label too.
const LONGEST_NAME = 54;

export function partsOf(options: OperatorOptions): Parts {
  const check = new OptionChecker("defineOperator:", "Invalid");
  if (!isObject(options)) throw check.error("its argument", "must be an object");
  const { name, namespaces } = options;
  if (typeof name !== "string" || dnsLabelProblem(name) || !/^[a-z]/.test(name) || name.length > LONGEST_NAME)
    throw check.error(
      "name",
      `must be at most ${LONGEST_NAME} lower-case letters, digits and dashes, starting with a letter`,
    );
  if (!Array.isArray(options.controllers)) throw check.error("controllers", "must be a list");
  checkNamespaces(namespaces, "defineOperator");
  const definitions = (options.controllers as ControllerDefinition[]).map((each) => defineController(each));

  options.kinds?.forEach((query, index) => {
    if (!query || !detailsOf(query)) throw check.error(`kinds[${index}]`, "must come from defineKind");
  });
  // An optional kind is someone else's to install.
  const ours = definitions.flatMap((each) => [each.for, ...(each.owns ?? []).filter(({ optional }) => !optional)]);
  const kinds = [...new Set([...ours, ...(options.kinds ?? [])].flatMap((query) => detailsOf(query) ?? []))];
  const twice = firstRepeated(kinds.map(({ crd }) => crd.metadata.name));
  if (twice) throw check.error("kinds", `has two definitions of ${twice}`);
  const others = definitions.flatMap(({ owns = [], watches = [] }) => [...owns, ...watches.map(({ query }) => query)]);
  const known = new Set([...kinds, ...others.flatMap((query) => detailsOf(query) ?? [])]);
  const catalog = unwrap(
    extendCatalog(
      options.catalog,
      [...known].map(({ crd }) => crd),
    ),
  );

  const controllers = settingsOf(definitions, name, catalog);
  const shared = firstRepeated(controllers.map((controller) => controller.name));
  if (shared) throw check.error("controllers", `has two named ${quote(shared)}. Give each a name`);
  for (const { finalizer } of controllers) {
    const problem = labelKeyProblem(finalizer);
    if (problem)
      throw check.error(
        "controllers",
        `has one whose name or finalizer cannot be used: ${quote(finalizer)} ${problem}`,
      );
  }
  return { name, controllers, kinds, catalog, namespaces };
}

const firstRepeated = (names: readonly string[]): string | undefined =>
  names.find((name, index) => names.indexOf(name) !== index);

/** An empty list must not pass for "all". */
export function checkNamespaces(namespaces: readonly string[] | undefined, user: string): void {
  if (namespaces === undefined) return;
  const isName = (name: unknown): boolean => typeof name === "string" && dnsLabelProblem(name) === undefined;
  if (Array.isArray(namespaces) && namespaces.length > 0 && namespaces.every(isName)) return;
  const message = `${user}: namespaces must list one or more names of namespaces, not ${JSON.stringify(namespaces)}.`;
  throw new DeploywrightError("Invalid", message, { field: "namespaces" });
}

/** The operator's controllers on a host. */
export function controllersOf(parts: Parts, host: OperatorHost, onChildren?: PassSettings["onChildren"]): Controller[] {
  const { namespaces = parts.namespaces } = host;
  checkNamespaces(namespaces, `Operator ${parts.name}`);
  return parts.controllers.map((settings) =>
    controllerFor(settings, parts.catalog, { ...host, namespaces }, onChildren),
  );
}
