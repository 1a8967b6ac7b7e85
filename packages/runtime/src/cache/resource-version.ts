const DECIMAL = /^(?:0|[1-9]\d*)$/;

/**
 * Whether version `a` is `b` or later; undefined when that cannot be told. API servers and our own clients count
 * versions of one kind upward in decimal. Of another host's versions we only know when they are the same.
 */
export function isAtLeast(a: string | undefined, b: string | undefined): boolean | undefined {
  if (a === undefined || b === undefined) return undefined;
  if (a === b) return true;
  if (!DECIMAL.test(a) || !DECIMAL.test(b)) return undefined;
  return a.length === b.length ? a > b : a.length > b.length;
}

/** Whether version `a` is known to be older than `b`. */
export function isOlder(a: string | undefined, b: string | undefined): boolean {
  return isAtLeast(a, b) === false;
}
