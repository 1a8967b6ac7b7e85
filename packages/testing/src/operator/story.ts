import type { KubeObject } from "@deploywright/model";
import type { TestClusterClient } from "../calls/test-client.js";
import type { Guess } from "./values.js";

/** What should stand once all is quiet after a move. */
export type Expectation =
  /** What the operator makes of these objects, if it starts with them. */
  | { readonly type: "start"; readonly objects: readonly KubeObject[] }
  /** What stood before the move. */
  | { readonly type: "restored" }
  /** The same, and not by way of new values. */
  | { readonly type: "untouched" }
  /** What stood before the move, which is a restart after a change that should have woken the operator. */
  | { readonly type: "noticed" }
  /** Nothing that the operator made. */
  | { readonly type: "gone" };

/** Something that happens to an operator at rest. */
export type Move = {
  /** As it follows "After": `deleting Secret default/db`. */
  readonly name: string;
  /** What someone does to the cluster. If it resolves to false, it could not be done, and the story ends. */
  act?(this: void, client: TestClusterClient): Promise<boolean | void>;
  /**
   * - `unseen`: the operator's watches miss it, and it lists again.
   * - `restart`: the operator starts again, a little later.
   * - `staleRestart`: it does so with caches that begin just after the last move but one.
   */
  readonly how?: "unseen" | "restart" | "staleRestart";
  /** The server's uids and other choices are those of other runs only from this move on. */
  readonly isRebirth?: boolean;
  /** It gives no cause to change a Secret. Comparing states cannot show that, as a password is random. */
  readonly keepsSecrets?: boolean;
  readonly expects?: Expectation | undefined;
};

/** A start with some objects, and the moves that follow it. */
export type Story = {
  /** Names it in a failure's `faults`. */
  readonly name: string;
  readonly objects: readonly KubeObject[];
  readonly moves: readonly Move[];
  /**
   * Which calls get faults.
   * - `all`: each one after the start, or for a story without moves, of the start.
   * - `new`: those that differ from all that have had them.
   * - `hurried`: those before the last move get a crash, and that move is made while the operator is down.
   */
  readonly faults: "all" | "new" | "hurried" | "none";
  /** Values in it that no schema vouches for, so that the operator may reject them. */
  readonly guesses?: readonly Guess[];
};
