import { expect } from "@jest/globals";
import { type FullClient, refOf } from "deploywright";
import { createMasker } from "./allocations.js";
import { readVectors } from "./vectors.js";

/** What kube-apiserver did when `before` was created and `after` was PUT over it. */
export const EDITS = readVectors("edits");

const withoutManagers = ({ metadata: { managedFields, ...metadata }, ...rest }: any) => ({ ...rest, metadata });

/** Replays one of {@link EDITS}, expects the server's answers, and deletes the object again. */
export async function expectServerAnswer(client: FullClient, { before, stored, after, expected }: any): Promise<void> {
  const [ours, theirs] = [createMasker([before, after]), createMasker([before, after])];
  const created = await client.create(before);
  try {
    expect(ours(withoutManagers(created))).toEqual(theirs(stored));
    const update = client.update({
      ...after,
      metadata: { ...after.metadata, resourceVersion: created.metadata.resourceVersion },
    });
    if (expected.outcome === "rejected") {
      await expect(update).rejects.toMatchObject({
        code: expected.code,
        ...(expected.field && { field: expected.field }),
      });
      expect(await client.get(refOf(created))).toEqual(created);
      return;
    }
    const updated = await update;
    const isUnchanged = updated.metadata.resourceVersion === created.metadata.resourceVersion;
    expect(ours(withoutManagers(updated))).toEqual(theirs(expected.stored ?? stored));
    expect(isUnchanged ? "unchanged" : "updated").toBe(expected.outcome);
    expect(await client.get(refOf(created))).toEqual(updated);
  } finally {
    await client.delete(refOf(created), { propagation: "Background" });
  }
}
