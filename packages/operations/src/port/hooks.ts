import type { Catalog, KubeObject, Query, Ref } from "@deploywright/model";

/** What a controller's client offers to our own operations, beside the ports. They all work without it. */
export interface ControllerHooks {
  /** The default of an operation's `catalog` option. */
  readonly catalog?: Catalog | undefined;
  /** The cached object itself, if there is one. It never changes, and must not be changed or reach a user. */
  peek?(ref: Ref): KubeObject | undefined;
  /** Copies of the cached objects whose controller has this uid, without waiting for the server. */
  peekControlled?(query: Query, ownerUid: string): KubeObject[];
  /** Hears of a plan's warnings, which a reconcile seldom reads. */
  onWarnings?(ref: Ref, warnings: readonly string[]): void;
  /** Hears that a finalizer is the controller's, and gives the field manager to add it under. */
  claimFinalizer?(finalizer: string): string | undefined;
}

/** The hooks of a client, if it has any. Call them as methods. */
export function hooksOf(client: object): ControllerHooks {
  return client;
}

/** The key by which a cache, in the options of a list or watch, offers a client its own `parseJson` for the replies. */
export const PARSER: unique symbol = /* @__PURE__ */ Symbol("parser");

export type ParserOffer = { readonly [PARSER]?: ((text: string) => unknown) | undefined };
