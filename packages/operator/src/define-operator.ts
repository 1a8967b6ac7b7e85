import type { KubeObject } from "@deploywright/model";
import { type Controller, runControllers } from "@deploywright/runtime";
import type { OperatorHost } from "./controller/create-controllers.js";
import { type ManifestOptions, manifestsOf } from "./manifests/manifests.js";
import { controllersOf, type OperatorOptions, type Parts, partsOf } from "./parts.js";
import { main, type MainOptions } from "./process/main.js";
import { type ServerOptions, serverOptionsOf } from "./webhooks/in-memory.js";

/** An operator, and the three ways to use it: print it, embed it, or be it. */
export interface Operator {
  /** The name that it was defined with. */
  readonly name: string;
  /**
   * What installs it: CRDs, a ServiceAccount of its name, the least RBAC and a Deployment. Where it has webhooks, also
   * their Service, configurations and certificate, which needs cert-manager. What lies outside its namespace is named
   * `<name>.<namespace>`, so installations that watch different namespaces share only the CRDs.
   */
  manifests(options: ManifestOptions): KubeObject[];
  /**
   * Runs the controllers on any client until the signal aborts and they have drained. It elects no leader and serves no
   * webhook. If one controller cannot start, the others stop and it rejects.
   */
  run(signal: AbortSignal, host: OperatorHost): Promise<void>;
  /** The same controllers, not yet running, for a test cluster or for health checks of your own. */
  controllers(host: OperatorHost): Controller[];
  /**
   * Is the whole process: flags (see `--help`), credentials, leader election, probes, metrics, webhooks and logs. On
   * SIGTERM it drains and resolves. It never rejects: after a fatal error the process exits with 1, and for bad flags with 2.
   */
  main(options?: MainOptions): Promise<void>;
  /**
   * Options that give a memory client or a test cluster the operator's kinds and webhook functions, with no TLS.
   *
   * @example createTestCluster({ ...operator.serverOptions, objects })
   */
  readonly serverOptions: ServerOptions;
}

/** For the test kit. */
export const PARTS = Symbol("parts");

/**
 * Defines an operator by its controllers. Its CRDs, RBAC, webhooks and process all follow from them.
 *
 * @throws `Invalid` for a definition that could not run or be installed.
 * @example
 * await defineOperator({ name: "sites", controllers: [siteController] }).main();
 */
export function defineOperator(options: OperatorOptions): Operator {
  const parts = partsOf(options);
  const operator: Operator & { [PARTS]: Parts } = {
    [PARTS]: parts,
    name: parts.name,
    manifests: (settings) => manifestsOf(parts, settings),
    run: async (signal, host) => runControllers(controllersOf(parts, host), signal),
    controllers: (host) => controllersOf(parts, host),
    main: (settings) => main(parts, settings),
    serverOptions: serverOptionsOf(parts),
  };
  return operator;
}
