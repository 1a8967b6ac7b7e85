import { RE2JS } from "re2js";

/** A pattern in RE2 syntax, as Go reads it. Matching takes time in proportion to the text, whatever the pattern. */
export type Pattern = {
  /** Whether it matches anywhere in the text. */
  matches(text: string): boolean;
  /** The first `most` matches that do not overlap. */
  findAll(text: string, most: number): string[];
  /** Instructions in the compiled form: the most steps that one character can take. */
  readonly size: number;
};

/** Why a pattern cannot be used. If it is only `tooLarge`, a server may well accept it. */
export type PatternError = { readonly error: string; readonly tooLarge: boolean };

export const PATTERN_LIMITS = {
  length: 20_000,
  /** Instructions, with each counted repetition written out. */
  size: 100_000,
  /** Unicode classes and ranges, each of which is slow to build. */
  classes: 200,
} as const;

const WIDE_CLASS = /\\[pP]|-(?:\\x\{|[\u0100-\uffff])/g;
const CACHE_SIZE = 500;
const cache = new Map<string, Pattern | PatternError>();

/** Compiles a schema's `pattern`, or that of a CEL call. Recent ones are remembered. */
export function compilePattern(source: string): Pattern | PatternError {
  let pattern = cache.get(source);
  if (!pattern) {
    if (cache.size === CACHE_SIZE) cache.clear();
    pattern = compile(source);
    cache.set(source, pattern);
  }
  return pattern;
}

function compile(source: string): Pattern | PatternError {
  if (source.length > PATTERN_LIMITS.length || leastSize(source) > PATTERN_LIMITS.size) return tooLarge();
  if ((source.match(WIDE_CLASS)?.length ?? 0) > PATTERN_LIMITS.classes) return tooLarge();
  let regex: RE2JS;
  try {
    regex = RE2JS.compile(source);
  } catch (error) {
    return { error: (error as Error).message, tooLarge: false };
  }
  const size = regex.programSize();
  if (size > PATTERN_LIMITS.size) return tooLarge();
  return { size, matches: (text) => regex.test(text), findAll: (text, most) => findAll(regex, text, most) };
}

function tooLarge(): PatternError {
  const { length, size, classes } = PATTERN_LIMITS;
  return {
    error: `the pattern has over ${length} characters, ${size} steps or ${classes} Unicode classes`,
    tooLarge: true,
  };
}

const TOKEN = /\\[pPx]\{[^{}]*\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]?|\{\d+(?:,\d*)?\}|./gs;
const MOST_REPEATS = 1000;

/** About how large the compiled form is, told without building it: `(abc){1000}` is 3,000. */
function leastSize(source: string): number {
  const enclosing: number[] = [];
  let total = 0;
  let last = 0;
  for (const token of source.match(TOKEN) ?? []) {
    if (token === "(") {
      enclosing.push(total);
      total = 0;
    } else if (token === ")") {
      last = total;
      total += enclosing.pop() ?? 0;
    } else if (token.length > 1 && token.startsWith("{")) {
      total += last * (Math.min(Number(/(\d+)\D*$/.exec(token)?.[1]), MOST_REPEATS) - 1);
    } else {
      last = 1;
      total++;
    }
  }
  return total;
}

function findAll(regex: RE2JS, text: string, most: number): string[] {
  const matcher = regex.matcher(text);
  const found: string[] = [];
  for (let previousEnd = -1; found.length < most && matcher.find(); previousEnd = matcher.end()) {
    // Go skips an empty match that touches the one before.
    if (matcher.end() !== previousEnd) found.push(text.slice(matcher.start(), matcher.end()));
  }
  return found;
}
