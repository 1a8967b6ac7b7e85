const NAME = /^[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?$/;
const PREFIX = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;
const NAME_LENGTH = 63;
const PREFIX_LENGTH = 253;

/** What is wrong with a label key, as the rest of a sentence about it. Undefined if nothing is. */
export function labelKeyProblem(key: string): string | undefined {
  const slash = key.indexOf("/");
  if (slash === -1) return nameProblem(key);
  if (slash > PREFIX_LENGTH || !PREFIX.test(key.slice(0, slash))) {
    return `must have a lowercase DNS name of at most ${PREFIX_LENGTH} characters before the "/"`;
  }
  const problem = nameProblem(key.slice(slash + 1));
  return problem && `${problem} after the "/"`;
}

/** What is wrong with a label value, as the rest of a sentence about it. Undefined if nothing is. */
export function labelValueProblem(value: string): string | undefined {
  return value === "" ? undefined : nameProblem(value);
}

function nameProblem(name: string): string | undefined {
  if (name.length > NAME_LENGTH) return `must have at most ${NAME_LENGTH} characters`;
  if (NAME.test(name)) return undefined;
  return 'must start and end with a letter or digit, and hold only those, "-", "_" and "."';
}

/** A label value as the 64-bit integer that `>` and `<` compare, if it is one. */
export function labelInteger(value: string): bigint | undefined {
  if (value.length > NAME_LENGTH || !/^[+-]?\d+$/.test(value)) return undefined;
  const integer = BigInt(value);
  return BigInt.asIntN(64, integer) === integer ? integer : undefined;
}
