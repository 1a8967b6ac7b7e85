import { LIMITS } from "@deploywright/model";
import { CST, Lexer } from "yaml";

// The yaml package reads YAML 1.2 to the letter. kubectl is laxer in ways that real manifests rely on, and the package
// has no options for them, so its lexer's output is adjusted here before its parser sees it.
// That leans on private methods, which is why package.json pins the exact version.

/** A piece of source text, or one of the lexer's markers, and where it starts. */
export type Lexeme = { source: string; offset: number };

const MARKERS = new Set<string>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);
const ENDS_FLOW_ENTRY = /[,\]}]/;

export function lexAsKubectl(text: string): Iterable<Lexeme> {
  return liftBlockHeaders(keepPunctuationAsText(text, locate(laxLexer().lex(text))));
}

/** The lexer's private side. Should a later version change it, we are merely as strict as the package, and tests say so. */
type LexerState = Record<"parseFlowCollection" | "parseQuotedScalar" | "pushIndicators", () => Generator<string>> & {
  indentNext: number;
  charAt(ahead: number): string | undefined;
};

/** Inside quotes and brackets, indentation does not count. `[-f, -]` ends in a dash. */
function laxLexer(): Lexer {
  const lexer = new Lexer();
  const state = lexer as unknown as LexerState;
  for (const method of ["parseFlowCollection", "parseQuotedScalar"] as const) {
    const strict = state[method];
    state[method] = function* () {
      const required = state.indentNext;
      state.indentNext = 0;
      const next: unknown = yield* strict.call(state);
      state.indentNext = required;
      return next;
    };
  }
  const { pushIndicators } = state;
  state.pushIndicators = function* () {
    // Taken for indicators, these would also make the lexer read the comma as text.
    const isText = /^(?:-[,\]}]|:,)/.test(`${state.charAt(0)}${state.charAt(1)}`);
    return isText ? 0 : yield* pushIndicators.call(state);
  };
  return lexer;
}

function* locate(sources: Iterable<string>): Generator<Lexeme> {
  let offset = 0;
  for (const source of sources) {
    yield { source, offset };
    if (!MARKERS.has(source)) offset += source.length;
  }
}

/** `[localhost:]` holds one string, and `"\'"` is a quote. */
function* keepPunctuationAsText(text: string, lexemes: Iterable<Lexeme>): Generator<Lexeme> {
  let scalar: Lexeme | "next" | undefined;
  for (const lexeme of lexemes) {
    const { source, offset } = lexeme;
    if (scalar === "next") {
      scalar = lexeme;
      continue;
    }
    const joinsScalar = scalar !== undefined && source === ":" && ENDS_FLOW_ENTRY.test(text.charAt(offset + 1));
    if (scalar) yield joinsScalar ? { ...scalar, source: `${scalar.source}:` } : scalar;
    scalar = source === CST.SCALAR ? "next" : undefined;
    if (source.startsWith('"') && source.includes("\\'") && source.length <= LIMITS.objectSize)
      yield { source: source.replace(/\\./g, (pair) => (pair === "\\'" ? "'" : pair)), offset };
    else if (!joinsScalar) yield lexeme;
  }
  if (scalar && scalar !== "next") yield scalar;
}

/** The `|` or `>` of a block scalar may stand on the line below its key, with no more indentation. */
function* liftBlockHeaders(lexemes: Iterable<Lexeme>): Generator<Lexeme> {
  // Spaces, a line break, and the indentation of the next line.
  const longestGap = 3;
  let gap: Lexeme[] | undefined;
  for (const lexeme of lexemes) {
    if (gap && gap.length < longestGap && /^[ \n]/.test(lexeme.source)) {
      gap.push(lexeme);
      continue;
    }
    if (gap) yield* /^[|>]/.test(lexeme.source) ? [{ source: " ", offset: lexeme.offset - 1 }] : gap;
    yield lexeme;
    gap = lexeme.source === ":" ? [] : undefined;
  }
  if (gap) yield* gap;
}
