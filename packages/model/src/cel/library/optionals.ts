import { fail, isList, isMap, isOptional, type List, NONE, type Optional, optional } from "../value/value.js";
import type { Value } from "../value/value.js";
import type { Library } from "./library.js";

function isZero(value: Value): boolean {
  if (typeof value !== "object" || value === null) return !value && !Number.isNaN(value);
  if (isList(value)) return value.length === 0;
  if (isMap(value)) return value.size() === 0;
  return ["uint", "bytes", "duration"].includes(value.kind) && !value.value;
}

function unwrap(list: List): List {
  return list.flatMap((item) =>
    !isOptional(item) ? fail("no such overload") : item.value === undefined ? [] : [item.value],
  );
}

// `or`, `orValue`, `optMap` and `optFlatMap` are macros, as they may leave an argument unevaluated.
export const optionals = (): Library => ({
  "optional.none(): optional<dyn>": () => NONE,
  "optional.of(A): optional<A>": optional,
  "optional.ofNonZeroValue(A): optional<A>": (value: Value) => (isZero(value) ? NONE : optional(value)),
  "optional<A>.hasValue(): bool": ({ value }: Optional) => value !== undefined,
  "optional<A>.value(): A": ({ value }: Optional) =>
    value === undefined ? fail("optional.none() dereference") : value,
  "list<A>.first(): optional<A>": (list: List) => optional(list[0]),
  "list<A>.last(): optional<A>": (list: List) => optional(list.at(-1)),
  "optional.unwrap(list<optional<A>>): list<A>": unwrap,
  "list<optional<A>>.unwrapOpt(): list<A>": unwrap,
});
