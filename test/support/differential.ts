import { expect } from "@jest/globals";
import { DeploywrightError, type FullClient } from "deploywright";
import { createMasker } from "./allocations.js";
import { randomCalls, type Seen } from "./random-calls.js";

/** An object with its managers in name order. A server orders them by the second in which they wrote. */
export function withManagersByName(object: any) {
  if (!object?.metadata?.managedFields) return object;
  const nameOf = (entry: any) => `${entry.manager} ${entry.subresource ?? ""}`;
  const managedFields = [...object.metadata.managedFields].sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  return { ...object, metadata: { ...object.metadata, managedFields } };
}

/** A call's value, or its error. */
async function outcomeOf(call: Promise<unknown>): Promise<{ value?: any; error?: DeploywrightError }> {
  try {
    return { value: await call };
  } catch (error) {
    if (!(error instanceof DeploywrightError)) throw error;
    return { error };
  }
}

/** One client's view of a sequence, with its uids and resourceVersions numbered in order of appearance. */
class Side {
  readonly seen: Seen = new Map();
  private readonly ordinals = new Map<string, number>();

  constructor(readonly client: FullClient) {}

  comparable(value: any): any {
    if (Array.isArray(value)) return value.map((item) => this.comparable(item));
    if (!value?.metadata) return value;
    const identity = [value.metadata.uid, value.metadata.resourceVersion].map((text) => {
      if (!this.ordinals.has(text)) this.ordinals.set(text, this.ordinals.size);
      return this.ordinals.get(text);
    });
    return { ...withManagersByName(value), identity };
  }
}

/** Makes the same seeded calls on two clients, and expects the same results and watch events. Gives their counts. */
export async function expectSameAnswers(ours: FullClient, theirs: FullClient, seed: number, count: number) {
  const namespace = `sequence-${seed}`;
  const { query, calls, last } = randomCalls(seed, count, namespace);
  const sides = [new Side(ours), new Side(theirs)];
  const stated = calls.map(({ description }) => description);
  const tally = { refused: 0, events: 0 };
  const starts = await Promise.all(
    sides.map(async ({ client }) => {
      await client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
      return (await client.list(query)).resourceVersion;
    }),
  );

  for (const [step, call] of calls.entries()) {
    const [actual, expected] = await Promise.all(
      sides.map(async (side) => {
        const before = call.name && (await side.client.get({ ...query, name: call.name }));
        const { value, error } = await outcomeOf(call.run(side.client, side.seen));
        if (call.name && value) side.seen.set(call.name, [...(side.seen.get(call.name) ?? []), value]);
        // Masked together, so that what an update keeps differs from what it allocates anew.
        const objects = createMasker(stated)({ before: side.comparable(before), value: side.comparable(value) });
        return {
          error,
          answer: {
            step,
            call: JSON.stringify(call.description),
            ...objects,
            reason: error?.reason,
            code: error?.code,
          },
        };
      }),
    );
    expect(actual!.answer).toEqual(expected!.answer);
    // An object may have several faults. The one that we name must be among those that the server lists.
    if (actual!.error?.reason === "Invalid") expect(expected!.error!.message).toContain(`${actual!.error.field}: `);
    if (actual!.error) tally.refused++;
  }

  for (const { client } of sides) await client.create(last);
  for (const labelSelector of ["", "tier=web"]) {
    const [actual, expected] = await Promise.all(
      sides.map(async (side, index) => {
        const events = [];
        for await (const { type, object } of side.client.watch(
          { ...query, labelSelector },
          { resourceVersion: starts[index] },
        )) {
          if (object.metadata.name === last.metadata.name) break;
          if (type !== "BOOKMARK") events.push({ type, object: createMasker(stated)(side.comparable(object)) });
        }
        return events;
      }),
    );
    expect(actual).toEqual(expected);
    tally.events += actual!.length;
  }
  return tally;
}
