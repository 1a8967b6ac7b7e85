import { expect, test } from "@jest/globals";
import { createRandom } from "../context/uids.js";
import { MemoryBackend } from "./memory-backend.js";

const PREFIX = "objects//Kind/";

async function readAll(backend: MemoryBackend, revision: number) {
  const found: [string, string][] = [];
  for (let more = true; more;) {
    const page = await backend.range({ prefix: PREFIX, after: found.at(-1)?.[0], limit: 97, revision });
    found.push(...page.entries.map(({ key, value }): [string, string] => [key, value]));
    more = page.more;
  }
  return found;
}

test("every revision in the history reads as a sorted map did then, and older ones are Expired", async () => {
  const random = createRandom(1);
  const backend = new MemoryBackend(300);
  const model = new Map<string, string>();
  const snapshots: { revision: number; entries: [string, string][] }[] = [];
  for (let step = 1; step <= 8000; step++) {
    const key = `${PREFIX}a/${random(2500)}`;
    // It fills up, and then drains.
    const value = model.has(key) && random(10) < (step < 4000 ? 2 : 9) ? undefined : `${step}`;
    const revision = (await backend.commit({ expect: [], writes: [{ key, value }] }))!;
    if (value === undefined) model.delete(key);
    else model.set(key, value);
    if (step % 250 !== 0) continue;
    snapshots.push({ revision, entries: [...model].sort(([a], [b]) => (a < b ? -1 : 1)) });
    for (const snapshot of snapshots.slice(-2))
      expect(await readAll(backend, snapshot.revision)).toEqual(snapshot.entries);
  }
  await expect(readAll(backend, snapshots.at(-3)!.revision)).rejects.toMatchObject({ reason: "Expired" });
});

test("large values shorten the history", async () => {
  const backend = new MemoryBackend(10_000);
  const writes = [{ key: `${PREFIX}a/big`, value: "x".repeat(2 ** 20) }];
  for (let count = 0; count < 70; count++) await backend.commit({ expect: [], writes });
  await expect(readAll(backend, 3)).rejects.toMatchObject({ reason: "Expired" });
});
