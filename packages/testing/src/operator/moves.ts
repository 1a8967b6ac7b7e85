import { DeploywrightError, describeInput, dottedPath, hasReason, type KubeObject, refOf } from "@deploywright/model";
import { describeValue } from "../calls/differences.js";
import type { TestClusterClient } from "../calls/test-client.js";
import type { Position } from "./declared.js";
import { EDITOR } from "./snapshot.js";
import { valueAt, withValue } from "./spec-changes.js";
import type { Move } from "./story.js";

export const RESTART: Move = { name: "a restart", how: "restart", expects: { type: "untouched" } };

const namesOf = (objects: readonly KubeObject[]): string => objects.map((object) => describeInput(object)).join(", ");

/** What the server refuses is left out. */
async function succeeds(work: Promise<unknown>): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    if (error instanceof DeploywrightError) return false;
    throw error;
  }
}

async function edit(
  client: TestClusterClient,
  object: KubeObject,
  change: (live: KubeObject) => KubeObject,
): Promise<boolean> {
  const live = await client.get(refOf(object));
  return live !== undefined && succeeds(client.update(change(live), { fieldManager: EDITOR }));
}

/** Gives an owner the spec that `next` has, which differs from its present one at `position`. */
export function setSpec(next: KubeObject, position: Position): Move {
  const value = valueAt(next, position);
  const path = `${dottedPath(position)} of ${describeInput(next)}`;
  return {
    name: value === undefined ? `removing ${path}` : `setting ${path} to ${describeValue(value)}`,
    act: (client) => edit(client, next, (live) => ({ ...live, spec: next.spec })),
  };
}

export function editField(object: KubeObject, position: Position, value: unknown): Move {
  return {
    name: `editing ${dottedPath(position)} of ${describeInput(object)}`,
    act: (client) => edit(client, object, (live) => withValue(live, position, value)),
  };
}

export function remove(objects: readonly KubeObject[]): Move {
  return {
    name: `deleting ${namesOf(objects)}`,
    async act(client) {
      for (const object of objects) {
        // As kubectl does. A Job's own default leaves its pods behind.
        const deleting = client.delete(refOf(object), { propagation: "Background" }).catch((error: unknown) => {
          if (!hasReason(error, "NotFound")) throw error;
        });
        if (!(await succeeds(deleting))) return false;
      }
      return true;
    },
  };
}

/** `isLate`: they have not existed before. */
export function create(objects: readonly KubeObject[], { isLate = false } = {}): Move {
  return {
    name: isLate ? `creating ${namesOf(objects)} late` : "creating it again",
    isRebirth: !isLate,
    async act(client) {
      for (const { metadata, ...object } of objects) {
        const { resourceVersion: _, ...rest } = metadata;
        if (!(await succeeds(client.create({ ...object, metadata: rest })))) return false;
      }
      return true;
    },
  };
}

/** Several moves, of which the operator sees only the outcome. */
export function unseen(...moves: readonly Move[]): Move {
  return {
    name: `${moves.map(({ name }) => name).join(", then ")}, all of which the watches miss`,
    how: "unseen",
    async act(client) {
      for (const move of moves) if ((await move.act?.(client)) === false) return false;
      return true;
    },
  };
}
