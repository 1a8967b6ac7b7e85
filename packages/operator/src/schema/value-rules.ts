import { isObject, type JsonObject, patternProblem } from "@deploywright/model";
import { keywords, type OpenApiSchema, type Refuse, VALUE_RULES } from "./openapi.js";

/** JSON Schema's formats that the server also checks, under the server's names. */
const FORMATS = new Map([
  ...["date-time", "date", "email", "ipv4", "ipv6", "uri", "uuid", "int32", "int64", "byte"].map(
    (name) => [name, name] as const,
  ),
  ["base64", "byte"],
]);

/** RFC 1123. The server's own format refuses `my-db-host`, and libraries' patterns look ahead. */
const HOSTNAME =
  "^[a-zA-Z0-9](?:[-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(?:\\.[a-zA-Z0-9](?:[-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*\\.?$";

/** Some libraries call these a date-time too, and the server does not. */
const PARTIAL_TIMES = ["2020-01-01", "2020-01-01T00:00"];

/** A node's rules for its own value, as OpenAPI 3.0 spells them. */
export function valueRulesOf(node: JsonObject, refuse: Refuse): OpenApiSchema {
  const translated = ["format", "pattern", "allOf", "anyOf", "oneOf"];
  const rules = keywords(node, (keyword) => VALUE_RULES.includes(keyword) && !translated.includes(keyword));
  if (node.const !== undefined) rules.enum = [node.const];
  stateBound(rules, "minimum", "exclusiveMinimum", (exclusive, inclusive) => exclusive >= inclusive);
  stateBound(rules, "maximum", "exclusiveMaximum", (exclusive, inclusive) => exclusive <= inclusive);

  const format = FORMATS.get(node.format as string);
  const stated = typeof node.pattern === "string" ? toRe2(node.pattern) : undefined;
  const isHostname = node.format === "hostname" && (stated === undefined || patternProblem(stated) !== undefined);
  if (isHostname) rules.maxLength ??= 253;
  const pattern = isHostname ? HOSTNAME : stated;
  const problem = pattern === undefined ? undefined : patternProblem(pattern);
  if (problem !== undefined && format === undefined)
    refuse(`has a pattern that is not RE2, which the server uses: ${problem}`);
  if (pattern !== undefined && problem === undefined) rules.pattern = pattern;
  // A library's pattern is exactly its rule, and the server's idea of the format may be stricter. A time needs its
  // format all the same: CEL and printer columns go by it.
  const isTime = format === "date-time" && !takesPartialTimes(node.pattern);
  if (format !== undefined && (rules.pattern === undefined || isTime)) rules.format = format;

  if (Array.isArray(node.allOf)) rules.allOf = node.allOf.filter(isObject).map((part) => valueRulesOf(part, refuse));
  return rules;
}

function takesPartialTimes(pattern: unknown): boolean {
  // One that begins with flags is RE2's alone.
  if (typeof pattern !== "string" || /^\(\?[ims]+\)/.test(pattern)) return false;
  return PARTIAL_TIMES.some((time) => new RegExp(pattern).test(time));
}

/** JSON Schema gives an exclusive bound as a number, and OpenAPI 3.0 as a flag on the inclusive one. */
function stateBound(
  rules: OpenApiSchema,
  inclusive: string,
  exclusive: string,
  isTighter: (exclusive: number, inclusive: number) => boolean,
): void {
  const bound = rules[exclusive];
  const other = rules[inclusive];
  if (typeof bound !== "number") return;
  if (typeof other === "number" && !isTighter(bound, other)) delete rules[exclusive];
  else Object.assign(rules, { [inclusive]: bound, [exclusive]: true });
}

/** Respells the escapes that JavaScript and RE2 write differently. */
function toRe2(pattern: string): string {
  return pattern.replace(/\\u\{([\da-f]+)\}|\\u([\da-f]{4})|\\.|\[\^\]/gis, (text, braced?: string, plain?: string) => {
    const code = braced ?? plain;
    if (code !== undefined) return `\\x{${code}}`;
    return text === "[^]" ? "[\\s\\S]" : text;
  });
}
