// One walk copies a schema and checks it, since a catalog may hold hundreds that are never used.
import { DeploywrightError } from "../error/error.js";
import { isEmpty, isObject, type JsonObject } from "../object/json.js";
import { Budget, copyAsWire } from "../object/wire.js";
import { checkRules, readRule } from "./check-rules.js";
import { JsonSchema, type Properties } from "./json-schema.js";
import { CRD_LIMITS } from "./limits.js";
import { type SchemaFault, SchemaSite } from "./schema-site.js";
import { checkBranch, checkRoot, checkStructure, isIntOrStringPair, TYPES } from "./structural.js";

/** The checks that take a validator or RE2. They are passed in, so that a bundle of `plan` holds neither. */
export type DeeperChecks = {
  readonly patternProblem: (pattern: string) => string | undefined;
  readonly checkDefault: (schema: JsonSchema, site: SchemaSite, count: (nodes?: number) => void) => void;
};

/** What a node describes. The items of a list without keys, and all beneath them, have no earlier value to compare with. */
type Role = "value" | "uncorrelated value" | "branch";

const MOST_FAULTS = 100;
const MODEL_SPELLING = /^(?:_(default|enum|not)|x_kubernetes_\w+)$/;

/** Half of all nodes state a scalar type and no more, so these are shared. */
const PLAIN: ReadonlyMap<unknown, JsonSchema> = /* @__PURE__ */ plainSchemas();

function plainSchemas(): Map<unknown, JsonSchema> {
  return new Map(
    ["string", "integer", "number", "boolean"].map((type) => [type, Object.assign(new JsonSchema(), { type })]),
  );
}

/** Reads the schemas of one CRD, which share its limits. */
export class SchemaReader {
  private site = new SchemaSite();
  private readonly size = new Budget();
  private nodes = 0;

  constructor(private readonly deeper?: DeeperChecks) {}

  /** A private copy of a version's schema, and what the server would refuse in it. With faults, the copy is of no use. */
  read(input: unknown, hasStatus: boolean): { schema: JsonSchema; faults: readonly SchemaFault[] } {
    const site = (this.site = new SchemaSite());
    let schema = new JsonSchema();
    try {
      schema = this.node(input, "value");
      if (isObject(input)) checkRoot(schema, hasStatus, site);
    } catch (error) {
      if (!(error instanceof DeploywrightError)) throw error;
      site.invalid("", error.message);
    }
    return { schema, faults: site.faults };
  }

  private readonly count = (nodes = 1): void => {
    if ((this.nodes += nodes) > CRD_LIMITS.nodes)
      stop(`is past the limit of ${CRD_LIMITS.nodes} nodes in one CRD, defaults included`);
  };

  private node(input: unknown, role: Role): JsonSchema {
    const { site } = this;
    if (site.depth > CRD_LIMITS.depth) stop(`is cyclic, or nested deeper than ${CRD_LIMITS.depth} levels`);
    if (site.faults.length > MOST_FAULTS) stop(`was not read, after ${MOST_FAULTS} faults`);
    if (!isObject(input)) {
      site.invalid("", "must be a schema, which is an object");
      return new JsonSchema();
    }

    const schema = new JsonSchema();
    const faults = site.faults.length;
    for (const keyword in input) {
      const value = input[keyword];
      if (value != null) this.keyword(schema, keyword, value, input, role);
    }
    if (role === "branch") checkBranch(schema, site);
    else {
      checkStructure(schema, site);
      if (schema["x-kubernetes-validations"]) checkRules(schema, role === "value", site);
      if (schema.default !== undefined && site.faults.length === faults)
        this.deeper?.checkDefault(schema, site, this.count);
    }
    return schema;
  }

  private keyword(schema: JsonSchema, keyword: string, value: unknown, input: JsonObject, role: Role): void {
    const { site } = this;
    switch (keyword) {
      case "type":
        schema.type = this.text(keyword, value) || undefined;
        return site.oneOf(keyword, schema.type, TYPES);
      case "description":
      case "title":
        if (role === "branch" && value !== "") site.forbidden(keyword, "is not allowed in allOf, anyOf, oneOf or not");
        return;
      case "properties":
        schema.declared = this.properties(value, role);
        return;
      case "items": {
        const isKeyed = (input["x-kubernetes-list-type"] ?? input.x_kubernetes_list_type) === "map";
        if (Array.isArray(value)) return site.forbidden(keyword, "must be one schema, not a list of them");
        schema.items = this.child(
          keyword,
          undefined,
          value,
          role === "value" && !isKeyed ? "uncorrelated value" : role,
        );
        return;
      }
      case "additionalProperties":
        schema.additionalProperties = typeof value === "boolean" ? value : this.child(keyword, undefined, value, role);
        return;
      case "required":
      case "x-kubernetes-list-map-keys":
        schema[keyword] = this.list(keyword, value, "strings", readText);
        return;
      case "format":
      case "x-kubernetes-list-type":
      case "x-kubernetes-map-type":
        schema[keyword] = this.text(keyword, value);
        return;
      case "default":
        schema.default = this.copy(value);
        return;
      case "enum":
        schema.enum = this.list(keyword, value, "values", this.copy);
        return;
      case "pattern": {
        schema.pattern = this.text(keyword, value) || undefined;
        const problem = schema.pattern && this.deeper?.patternProblem(schema.pattern);
        if (problem) site.invalid(keyword, `must be an RE2 pattern: ${problem}`);
        return;
      }
      case "nullable":
      case "x-kubernetes-preserve-unknown-fields":
      case "x-kubernetes-embedded-resource":
      case "x-kubernetes-int-or-string":
        schema[keyword] = this.flag(keyword, value);
        return;
      case "x-kubernetes-validations":
        schema[keyword] = this.list(keyword, value, "rules, such as { rule, message }", readRule);
        return;
      default:
        return this.rareKeyword(schema, keyword, value, input, role);
    }
  }

  private rareKeyword(schema: JsonSchema, keyword: string, value: unknown, input: JsonObject, role: Role): void {
    const { site } = this;
    switch (keyword) {
      case "minimum":
      case "maximum":
      case "multipleOf":
        if (!Number.isFinite(value)) return site.invalid(keyword, "must be a number");
        (schema.bounds ??= {})[keyword] = value as number;
        return;
      case "minLength":
      case "maxLength":
      case "minItems":
      case "maxItems":
      case "minProperties":
      case "maxProperties":
        if (!Number.isInteger(value)) return site.invalid(keyword, "must be an integer");
        (schema.bounds ??= {})[keyword] = value as number;
        return;
      case "exclusiveMinimum":
      case "exclusiveMaximum":
        (schema.bounds ??= {})[keyword] = this.flag(keyword, value);
        return;
      case "allOf":
      case "anyOf":
      case "oneOf":
        if (!Array.isArray(value)) return site.invalid(keyword, "must be a list of schemas");
        if (value.length > 0) (schema.junctors ??= {})[keyword] = this.branches(keyword, value, role);
        return;
      case "not":
        (schema.junctors ??= {}).not = this.child(keyword, undefined, value, "branch");
        return;
      case "uniqueItems":
        if (this.flag(keyword, value)) site.forbidden(keyword, "may not be true. Use x-kubernetes-list-type: set");
        return;
      case "$ref":
      case "$schema":
      case "id":
      case "additionalItems":
      case "definitions":
      case "dependencies":
      case "patternProperties":
        if (value !== "" && !(isObject(value) && isEmpty(value))) site.forbidden(keyword, "is not supported in a CRD");
        return;
      default: {
        // client-node has spellings of its own. The server drops any other keyword.
        const match = MODEL_SPELLING.exec(keyword);
        const respelt = match && (match[1] ?? keyword.replaceAll("_", "-"));
        if (respelt) this.keyword(schema, respelt, value, input, role);
      }
    }
  }

  private child(keyword: string, key: string | number | undefined, input: unknown, role: Role): JsonSchema {
    this.count();
    const plain = role === "branch" ? undefined : plainSchemaOf(input);
    if (plain) return plain;
    this.site.enter(keyword, key);
    const schema = this.node(input, role);
    this.site.leave();
    return schema;
  }

  private properties(input: unknown, role: Role): Properties | undefined {
    if (!isObject(input)) {
      this.site.invalid("properties", "must be an object of schemas");
      return undefined;
    }
    const names = Object.keys(input);
    const schemas: unknown[] = Object.values(input);
    // JSON would leave these out.
    if (schemas.includes(undefined))
      return this.properties(
        Object.fromEntries(Object.entries(input).filter(([, child]) => child !== undefined)),
        role,
      );
    for (let i = 0; i < names.length; i++) schemas[i] = this.child("properties", names[i], schemas[i], role);
    return names.length > 0 ? { names, schemas: schemas as JsonSchema[], byName: undefined } : undefined;
  }

  private branches(keyword: string, inputs: readonly unknown[], role: Role): JsonSchema[] {
    // The one way in which a branch may state a type, by itself or as the first of an allOf.
    const mayBePair = keyword === "anyOf" && (role !== "branch" || this.site.isFirstOfOuterAllOf());
    if (mayBePair && isIntOrStringPair(inputs)) return [PLAIN.get("integer")!, PLAIN.get("string")!];
    return Array.from(inputs, (input, index) => this.child(keyword, index, input, "branch"));
  }

  private text(keyword: string, value: unknown): string | undefined {
    if (typeof value === "string") return value;
    this.site.invalid(keyword, "must be a string");
    return undefined;
  }

  private flag(keyword: string, value: unknown): boolean {
    if (typeof value !== "boolean") this.site.invalid(keyword, "must be true or false");
    return value === true;
  }

  /** `read` copies an item, or gives undefined for one of the wrong type. */
  private list<T>(
    keyword: string,
    value: unknown,
    what: string,
    read: (item: unknown) => T | undefined,
  ): T[] | undefined {
    if (Array.isArray(value)) {
      this.count(value.length >> 3);
      const items: (T | undefined)[] = [];
      for (const item of value) items.push(read(item));
      if (!items.includes(undefined)) return items.length > 0 ? (items as T[]) : undefined;
    }
    this.site.invalid(keyword, `must be a list of ${what}`);
    return undefined;
  }

  private readonly copy = (value: unknown): unknown =>
    typeof value === "string" ? value : copyAsWire(value, this.size, 0);
}

function plainSchemaOf(input: unknown): JsonSchema | undefined {
  const plain = PLAIN.get((input as JsonObject | null)?.type);
  if (plain)
    for (const keyword in input as JsonObject) if (keyword !== "type" && keyword !== "description") return undefined;
  return plain;
}

function stop(message: string): never {
  throw new DeploywrightError("Invalid", message);
}

const readText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
