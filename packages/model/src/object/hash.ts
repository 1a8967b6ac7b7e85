// Fast, and not cryptographic. Records store what these return, so they never change.

/** Spreads every bit of a 32-bit number over all of them. */
export function scramble(bits: number): number {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

/** 32 bits of a text, from position `start` on. */
export function hashText(text: string, seed = 0, start = 0): number {
  let bits = seed ^ 0x2545f491;
  const last = text.length - 1;
  for (let i = start; i <= last; i += 2) {
    bits = Math.imul(bits ^ text.charCodeAt(i) ^ (i < last ? text.charCodeAt(i + 1) << 16 : 0), 0x9e3779b1);
    bits ^= bits >>> 15;
  }
  return scramble(bits + last - start);
}
