import { equal, isEmpty } from "@deploywright/model";
import { INT_OR_STRING, keywords, type OpenApiSchema, PRESERVE_UNKNOWN, type Refuse, VALUE_RULES } from "./openapi.js";

const valueRules = (node: OpenApiSchema): OpenApiSchema => keywords(node, (keyword) => VALUE_RULES.includes(keyword));
const shapeOf = (node: OpenApiSchema): OpenApiSchema =>
  keywords(node, (keyword) => !VALUE_RULES.includes(keyword) && keyword !== "description");

/**
 * One node for a choice of structural ones. A CRD states each field's shape once, outside the choice, so the choices
 * may differ only in what they demand of values.
 */
export function unionOf(choices: readonly OpenApiSchema[], keyword: "anyOf" | "oneOf", refuse: Refuse): OpenApiSchema {
  const others = choices.filter(({ type }) => type !== "null");
  const [first] = others;
  if (first === undefined) return refuse("can only be null");
  const merged = others.length === 1 ? first : merge(others, keyword, refuse);
  const nullable = choices.some((choice) => choice.type === "null" || choice.nullable);
  if (!nullable) return merged;
  // The server matches null with no enum, not even one that lists it. But it does not hold null to `allOf`.
  const { enum: allowed, ...rest } = merged;
  return {
    ...rest,
    nullable,
    ...(allowed ? { allOf: [...((rest.allOf as unknown[] | undefined) ?? []), { enum: allowed }] } : {}),
  };
}

function merge(choices: readonly OpenApiSchema[], keyword: string, refuse: Refuse): OpenApiSchema {
  const types = [...new Set(choices.map(({ type }) => type ?? "anything"))].sort().join(" or ");
  if (types === "object") return mergeObjects(choices, keyword, refuse);
  if (types === "integer or string") return intOrString(choices, refuse);
  if (types === "integer or number" && choices.every((choice) => choice.type === "number" || choice.enum))
    return merge(
      choices.map((choice) => ({ ...choice, type: "number" })),
      keyword,
      refuse,
    );
  if (types === "number or string")
    return refuse("is a number or a string. A CRD can mix a string only with an integer");
  const shape = shapeOf(choices[0] as OpenApiSchema);
  if (!choices.every((choice) => equal(shapeOf(choice), shape)))
    return refuse(
      `is a choice of ${types.includes(" or ") ? types : `different kinds of ${types}`}, and a CRD gives each field one shape`,
    );
  const rules = choices.map(valueRules);
  if (rules.some(isEmpty)) return shape;
  const isEnum = rules.every((rule) => rule.enum && Object.keys(rule).length === 1);
  return isEnum ? { ...shape, enum: [...new Set(rules.flatMap((rule) => rule.enum))] } : { ...shape, [keyword]: rules };
}

function intOrString(choices: readonly OpenApiSchema[], refuse: Refuse): OpenApiSchema {
  if (choices.every((choice) => choice.enum))
    return { [INT_OR_STRING]: true, enum: choices.flatMap((choice) => choice.enum) };
  // An enum would bind the integer too, so words such as "auto" become a pattern.
  const isWords = (choice: OpenApiSchema): boolean => choice.type === "string" && choice.enum !== undefined;
  const words = choices.filter(isWords).flatMap((choice) => choice.enum as string[]);
  const rules = choices.filter((choice) => !isWords(choice)).map(valueRules);
  if (words.length > 0)
    rules.push({ pattern: `^(?:${words.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|")})$` });
  if (rules.length > 2 || rules.some((rule) => rule.enum || rule.anyOf || rule.oneOf))
    return refuse(
      "mixes integers and strings in a way that a CRD cannot state. Use one of each, with bounds or a pattern",
    );
  // Bounds apply only to the integer, and patterns only to the string. A format would apply to both.
  return { [INT_OR_STRING]: true, ...keywords(Object.assign({}, ...rules), (keyword) => keyword !== "format") };
}

function mergeObjects(choices: readonly OpenApiSchema[], keyword: string, refuse: Refuse): OpenApiSchema {
  if (choices.some((choice) => choice.additionalProperties || choice[PRESERVE_UNKNOWN] || choice.anyOf || choice.oneOf))
    return refuse("is a choice of objects, and a CRD can state that only where each has fixed fields");
  const names = [...new Set(choices.flatMap((choice) => Object.keys(choice.properties ?? {})))];
  const rules = choices.map((choice): OpenApiSchema => keywords(choice, (name) => name === "required"));
  const properties = names.map((name): [string, OpenApiSchema] => {
    const forms = choices.map(({ properties = {} }) =>
      Object.hasOwn(properties, name) ? properties[name] : undefined,
    );
    const stated = forms.filter((form) => form !== undefined);
    const first = stated[0] as OpenApiSchema;
    const refuseField: Refuse = (problem) => refuse(`has the field ${JSON.stringify(name)}, which ${problem}`);
    if (!forms.every((form) => equal(form?.default, first.default)))
      refuseField("has a default in only some of the choices, and the server would fill it in for all");
    if (stated.every((form) => equal(form, first))) return [name, first];
    if (stated.some((form) => form.type === "object" || form.type !== first.type))
      refuseField("differs between the choices. Give it another name in each");
    forms.forEach((form, index) => {
      const rule = rules[index] as OpenApiSchema;
      if (form) rule.properties = { ...rule.properties, [name]: valueRules(form) };
    });
    return [name, merge(stated, "anyOf", refuseField)];
  });
  return { type: "object", properties: Object.fromEntries(properties), [keyword]: rules };
}
