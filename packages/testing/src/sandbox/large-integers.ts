import {
  getIn,
  groupOf,
  type KindName,
  mayHoldLargeInteger,
  parseJson,
  replaceLargeIntegers,
} from "@deploywright/model";

/** Which object some digits belong to. Before its name is generated, the prefix stands for it. */
export type Holder = KindName & { readonly namespace?: string | undefined; readonly name?: unknown };

const keyOf = ({ apiVersion, kind, namespace }: Holder, name: unknown): string =>
  JSON.stringify([groupOf(apiVersion), kind, namespace, name]);

/**
 * Keeps the digits of integers past 2^53, which the store holds as rounded numbers. Within one object each such
 * integer gets a number of its own, the nearest that is free, so that the store sees a change of the last digit.
 */
export class LargeIntegers {
  private readonly byObject = new Map<string, Map<number, string>>();

  /** Notes the integers in a body that is sent to an object. Gives its value with the numbers that stand for them. */
  read(holder: Holder, text: string, value: unknown): unknown {
    if (!/\d{16}/.test(text)) return value;
    // YAML's reader has refused any integer that it would round.
    return JSON.parse(this.standIn(holder, parseJson(text) === undefined ? JSON.stringify(value) : text));
  }

  private standIn(holder: Holder, json: string): string {
    const key = keyOf(holder, holder.name);
    const spellings = this.byObject.get(key) ?? new Map<number, string>();
    const numbers = new Map([...spellings].map(([number, digits]) => [digits, number]));
    const searches = { up: freeNumbers(spellings, 1n), down: freeNumbers(spellings, -1n) };
    return replaceLargeIntegers(json, (digits) => {
      if (!/^-?\d+$/.test(digits)) return digits;
      const rounded = Number(digits);
      // The direction that stays between 2^53 and 2^63.
      const number = numbers.get(digits) ?? searches[Math.abs(rounded) < 2 ** 58 ? "up" : "down"](rounded);
      numbers.set(digits, number);
      this.byObject.set(key, spellings.set(number, digits));
      return String(number);
    });
  }

  /** The JSON of an object, or of a view of it, with the digits that were sent. */
  write(holder: Holder, object: unknown, view: unknown): string {
    const json = JSON.stringify(view);
    if (this.byObject.size === 0 || !mayHoldLargeInteger(json)) return json;
    const home = { ...holder, namespace: getIn(object, ["metadata", "namespace"]) as string | undefined };
    const [named, generated] = ["name", "generateName"].map((field) =>
      this.byObject.get(keyOf(home, getIn(object, ["metadata", field]))),
    );
    return replaceLargeIntegers(json, (text) => named?.get(Number(text)) ?? generated?.get(Number(text)) ?? text);
  }
}

/** Finds the first number from a start that is not taken. It remembers each walk, so a run of integers is not quadratic. */
function freeNumbers(taken: ReadonlyMap<number, unknown>, step: bigint): (start: number) => number {
  const shortcuts = new Map<number, number>();
  return (start) => {
    const passed: number[] = [];
    let number = start;
    for (; taken.has(number); number = shortcuts.get(number) ?? neighbour(number, step)) passed.push(number);
    for (const each of passed) shortcuts.set(each, number);
    return number;
  };
}

function neighbour(number: number, step: bigint): number {
  const bits = new BigInt64Array(Float64Array.of(number).buffer);
  bits[0]! += step;
  return new Float64Array(bits.buffer)[0]!;
}
