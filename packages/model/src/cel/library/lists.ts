import { compare, equal } from "../value/compare.js";
import { type Budget, spend, TRAVERSAL } from "../value/cost.js";
import { duration, fail, int, isList, kindOf, type List, type MapValue } from "../value/value.js";
import { type Scalar, uint, type Value } from "../value/value.js";
import type { Library } from "./library.js";

const ORDERED_TYPES = ["int", "uint", "double", "bool", "string", "bytes", "duration", "timestamp"];

function extreme(list: List, name: "min" | "max"): Value {
  if (list.length === 0) fail(`${name} called on empty list`);
  return list.reduce((best, item) => (compare(item, best) === (name === "min" ? -1 : 1) ? item : best));
}

/** The items, in the order of their keys. */
export function sortBy(items: List, keys: List, budget: Budget): List {
  const pairs = items.map((item, i) => ({ item, key: keys[i] as Value }));
  if (keys.some((key) => kindOf(key) !== kindOf(keys[0] as Value))) fail("list elements must have the same type");
  spend(budget, items.length * Math.log2(items.length + 1));
  return pairs.sort((a, b) => compare(a.key, b.key)).map(({ item }) => item);
}

function ordering(type: string): Library {
  return {
    [`list<${type}>.isSorted(): bool`]: (list: List) =>
      list.every((item, i) => i === 0 || compare(list[i - 1] as Value, item) <= 0),
    [`list<${type}>.min(): ${type}`]: (list: List) => extreme(list, "min"),
    [`list<${type}>.max(): ${type}`]: (list: List) => extreme(list, "max"),
    [`list<${type}>.sort(): list<${type}>`]: (list: List, budget: Budget) => sortBy(list, list, budget),
  };
}

function sum<T extends Value>(zero: T, add: (a: T, b: T) => T): (list: readonly T[]) => T {
  return (list) =>
    list.reduce((total, item) => (kindOf(item) === kindOf(zero) ? add(total, item) : fail("no such overload")), zero);
}

function slice(list: List, start: bigint, end: bigint): List {
  const refuse = (why: string): never => fail(`cannot slice(${start}, ${end}), ${why}`);
  if (start < 0 || end < 0) refuse("negative indexes not supported");
  if (start > end) refuse("start index must be less than or equal to end index");
  if (end > list.length) refuse(`list is length ${list.length}`);
  return list.slice(Number(start), Number(end));
}

function flatten(list: List, depth: bigint, budget: Budget): List {
  if (depth < 0) fail("level must be non-negative");
  const flat: Value[] = [];
  const add = (items: List, levels: number): void => {
    spend(budget, 1 + items.length * TRAVERSAL);
    for (const item of items) {
      if (levels > 0 && isList(item)) add(item, levels - 1);
      else flat.push(item);
    }
  };
  add(list, Number(depth));
  return flat;
}

function range(length: bigint, budget: Budget): List {
  spend(budget, Math.max(0, Number(length)));
  return Array.from({ length: Number(length) }, (_, i) => BigInt(i));
}

function indexOf(list: List, value: Value, budget: Budget): number {
  return list.findIndex((item) => equal(item, value, budget));
}

function containsAll(list: List, items: List, budget: Budget): boolean {
  return items.every((item) => indexOf(list, item, budget) !== -1);
}

export const lists = (): Library => ({
  "size(list<A>): int": (list: List) => BigInt(list.length),
  "list<A>.size(): int": (list: List) => BigInt(list.length),
  "size(map<A,B>): int": (map: MapValue) => BigInt(map.size()),
  "map<A,B>.size(): int": (map: MapValue) => BigInt(map.size()),

  ...(Object.assign({}, ...ORDERED_TYPES.map(ordering)) as Library),
  "list<int>.sum(): int": sum<bigint>(0n, (a, b) => int(a + b)),
  "list<double>.sum(): double": sum<number>(0, (a, b) => a + b),
  "list<uint>.sum(): uint": sum<Scalar<bigint>>(uint(0n), (a, b) => uint(a.value + b.value)),
  "list<duration>.sum(): duration": sum<Scalar<bigint>>(duration(0n), (a, b) => duration(a.value + b.value)),
  "list<A>.indexOf(A): int": (list: List, value: Value, budget: Budget) => BigInt(indexOf(list, value, budget)),
  "list<A>.lastIndexOf(A): int": (list: List, value: Value, budget: Budget) =>
    BigInt(list.map((item) => equal(item, value, budget)).lastIndexOf(true)),

  "list<A>.slice(int, int): list<A>": slice,
  "list<A>.reverse(): list<A>": (list: List) => [...list].reverse(),
  "list<A>.distinct(): list<A>": (list: List, budget: Budget) =>
    list.filter((item, i) => indexOf(list, item, budget) === i),
  "list<list<A>>.flatten(): list<A>": (list: List, budget: Budget) => flatten(list, 1n, budget),
  "list<dyn>.flatten(): list<dyn>": (list: List, budget: Budget) => flatten(list, 1n, budget),
  "list<dyn>.flatten(int): list<dyn>": flatten,
  "lists.range(int): list<int>": range,

  "sets.contains(list<A>, list<A>): bool": containsAll,
  "sets.equivalent(list<A>, list<A>): bool": (a: List, b: List, budget: Budget) =>
    containsAll(a, b, budget) && containsAll(b, a, budget),
  "sets.intersects(list<A>, list<A>): bool": (a: List, b: List, budget: Budget) =>
    a.some((item) => indexOf(b, item, budget) !== -1),
});
