// cel-js parses. Its evaluator is not used: it has no cost limit, no set or map lists and no comprehensions of two
// variables, and its built-in functions, which differ from the server's, cannot be replaced.
// @ts-expect-error It is an ES module only, which the build bundles for CommonJS.
import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { encodeUtf8, toHex } from "./text/bytes.js";

export type Node = ASTNode;

/** The server's own limits on a rule. */
export const SYNTAX_LIMITS = { length: 100_000, depth: 250 } as const;

const STRING = String.raw`[bB]?[rR](?:"""[^]*?"""|'''[^]*?'''|"[^"\n]*"|'[^'\n]*')|[bB]?(?:"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')`;
const OPTIONAL_ENTRY = "__optional_entry__";

let parser: Environment | undefined;

/** The syntax tree, or what is wrong with the text. */
export function parseExpression(source: string): Node | string {
  const { length, depth } = SYNTAX_LIMITS;
  if (source.length > length) return `the expression is longer than ${length} characters`;
  const limits = { maxDepth: depth, maxAstNodes: length * 2, maxListElements: length, maxMapEntries: length };
  parser ??= new Environment({ enableOptionalTypes: true, limits });
  try {
    return parser.parse(respell(source)).ast;
  } catch (error) {
    if (error instanceof RangeError) return `the expression is nested deeper than ${depth} levels`;
    return `Syntax error: ${(error as { summary?: string }).summary ?? (error as Error).message}`;
  }
}

/** Puts what cel-js cannot read, or misreads, in words that it can. */
function respell(source: string): string {
  const tokens = source.match(new RegExp(String.raw`${STRING}|//.*|\w+(?:\.\d\w*)?|\.\d+|["'][^]*|\s+|[^]`, "g")) ?? [];
  let previous = "";
  let opensEntry = false;
  const respelled = tokens.map((token) => {
    if (/^(?:\s|\/\/)/.test(token)) return " ";
    const isOptionalEntry = token === "?" && opensEntry;
    const followsOperand = previous !== "in" && /[\w)\]}"']$/.test(previous);
    opensEntry = token === "," || token === "{" || (token === "[" && !followsOperand);
    previous = token;
    if (isOptionalEntry) return `${OPTIONAL_ENTRY} ? 0 : `;
    return /^\.\d/.test(token) ? `0${token}` : respellString(token);
  });
  return respelled.join("");
}

/** A raw string may end in a backslash, and bytes hold their characters as UTF-8. */
function respellString(token: string): string {
  const [, bytes = "", raw] = /^([bB]?)([rR]?)["']/.exec(token) ?? [];
  const text = raw ? bytes + token.slice(bytes.length + 1).replaceAll("\\", "\\\\") : token;
  return bytes ? text.replace(/[\u0080-\uffff]+/g, (wide) => toHex(encodeUtf8(wide)).replace(/../g, "\\x$&")) : text;
}

/** The `x` of an entry written `[?x]` or `{?x: y}`. Undefined for any other entry. */
export function optionalEntry(node: Node): Node | undefined {
  return node.op === "?:" && node.args[0].args === OPTIONAL_ENTRY ? node.args[2] : undefined;
}

/** The name that a chain such as `a.b.c` spells. */
export function qualifiedName(node: Node): string | undefined {
  if (node.op === "id") return node.args;
  const qualifier = node.op === "." ? qualifiedName(node.args[0]) : undefined;
  return qualifier && `${qualifier}.${(node.args as [Node, string])[1]}`;
}
