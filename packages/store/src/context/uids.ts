import { scramble } from "@deploywright/model";

/** Gives an integer from 0 up to, but not including, a bound of at most 2^32. */
export type Random = (bound: number) => number;

const NAME_ALPHABET = "bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH = 5;
const BASE_LENGTH = 63 - SUFFIX_LENGTH;
const CHECKED_LENGTH = 28;

/** With a seed, always the same sequence. Without, one that no other process shares. */
export function createRandom(seed: number | undefined): Random {
  if (seed === undefined) {
    const pool = new Uint32Array(256);
    let left = 0;
    return (bound) => {
      if (left === 0) left = crypto.getRandomValues(pool).length;
      return pool[--left]! % bound;
    };
  }
  let counter = hash(String(seed));
  return (bound) => unsignedScramble((counter = (counter + 0x9e3779b9) | 0)) % bound;
}

/** A one-to-one mix of 32 bits. */
const unsignedScramble = (bits: number): number => scramble(bits) >>> 0;

/** 32-bit FNV-1a. */
function hash(text: string): number {
  let bits = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) bits = Math.imul(bits ^ text.charCodeAt(index), 0x01000193);
  return bits >>> 0;
}

const hex = (bits: number): string => bits.toString(16).padStart(8, "0");

/** A UUID that ends in a checksum of the rest, which {@link wasIssued} recognises. */
export function newUid(random: Random): string {
  const a = hex(random(2 ** 32));
  const b = hex(random(2 ** 32));
  const c = hex(random(2 ** 32));
  const head = [a, b.slice(0, 4), `4${b.slice(5)}`, `${"89ab"[random(4)]}${c.slice(1, 4)}`, c.slice(4)].join("-");
  return [head, hex(hash(head))].join("");
}

/** Whether a store made this uid. That tells a deleted owner from a made-up one without keeping tombstones. */
export function wasIssued(uid: string): boolean {
  return uid.slice(CHECKED_LENGTH) === hex(hash(uid.slice(0, CHECKED_LENGTH)));
}

export function generateName(base: string, random: Random): string {
  const suffix = Array.from({ length: SUFFIX_LENGTH }, () => NAME_ALPHABET[random(NAME_ALPHABET.length)]);
  return base.slice(0, BASE_LENGTH) + suffix.join("");
}
