// Where and when a CRD's CEL rules run. What one rule says is for cel/ to decide.
import { type Budget, type CompiledRule, compileRule, createBudget } from "../cel/index.js";
import { isObject, type JsonObject } from "../object/json.js";
import type { Position } from "../schema/read.js";
import { type Check, type FaultReason, NO_FIELD } from "../validation/check.js";
import { isUnchanged, oldItems, oldProperty } from "./correlation.js";
import type { JsonSchema } from "./json-schema.js";
import { type Selection, selectNodes } from "./selection.js";

/** The rules of one version. Each node's are compiled when a value first needs them. */
export class Rules {
  readonly selection: Selection | undefined;
  private readonly compiled = new Map<JsonSchema, readonly CompiledRule[]>();

  constructor(private readonly root: JsonSchema) {
    this.selection = selectNodes(root, (schema) => schema["x-kubernetes-validations"] !== undefined);
  }

  at(schema: JsonSchema): readonly CompiledRule[] {
    let rules = this.compiled.get(schema);
    if (!rules) {
      const resourceRoot = schema === this.root;
      // A copy of the node would lose its getter.
      const node = resourceRoot ? Object.assign({}, schema, { properties: schema.properties }) : schema;
      rules = (schema["x-kubernetes-validations"] ?? []).map((rule) => compileRule(node, rule, { resourceRoot }));
      this.compiled.set(schema, rules);
    }
    return rules;
  }

  /** Runs the rules that apply to an object in which nothing is wrongly typed, missing or too large. */
  validate(object: JsonObject, old: JsonObject | undefined, check: Check): void {
    if (this.selection) new RuleWalk(this, check).visit(object, old, this.selection, "", undefined);
  }
}

/** A value that has an earlier one. For the parts of it that have none, its own change decides on ratcheting. */
type Correlated = { readonly value: unknown; readonly old: unknown; readonly schema: JsonSchema; unchanged?: boolean };

class RuleWalk {
  private readonly budget: Budget = createBudget();
  private readonly position: (string | number)[] = [];
  private isSpent = false;

  constructor(
    private readonly rules: Rules,
    private readonly check: Check,
  ) {}

  /** `path` is in the server's spelling. */
  visit(value: unknown, old: unknown, selection: Selection, path: string, above: Correlated | undefined): void {
    if (value === null || this.isSpent) return;
    const { schema, isSelected, properties, values, items } = selection;
    const nearest = old === undefined ? above : { value, old, schema };
    if (isSelected) this.run(value, old, schema, path, nearest);
    if (items && Array.isArray(value)) {
      const earlier = oldItems(value, old, schema);
      value.forEach((item, index) => {
        this.position.push(index);
        this.visit(item, earlier?.[index], items, `${path}[${index}]`, nearest);
        this.position.pop();
      });
    }
    if (!isObject(value)) return;
    for (const key in value) {
      const child = values ?? properties.get(key);
      if (!child) continue;
      this.position.push(key);
      this.visit(value[key], oldProperty(old, key), child, values ? `${path}[${key}]` : `${path}.${key}`, nearest);
      this.position.pop();
    }
  }

  private run(value: unknown, old: unknown, schema: JsonSchema, path: string, nearest: Correlated | undefined): void {
    for (const rule of this.rules.at(schema)) {
      if (rule.state !== "ready") continue;
      const result = rule.evaluate(value, old, this.budget);
      if (result.outcome === "passed") continue;
      if (result.outcome === "error") {
        this.report("FieldValueInvalid", result.message, path, "", false);
        this.isSpent = result.fatal;
        if (result.fatal) return;
      } else if (
        rule.usesOldSelf ||
        !nearest ||
        !(nearest.unchanged ??= isUnchanged(nearest.value, nearest.old, nearest.schema))
      ) {
        // Only the step is at fault if the same value could be created.
        const isTransition =
          rule.usesOldSelf && old != null && rule.evaluate(value, undefined, this.budget).outcome === "passed";
        this.report(result.reason, result.message, path, result.fieldPath, isTransition);
      }
    }
  }

  private report(reason: FaultReason, message: string, path: string, fieldPath: string, immutable: boolean): void {
    const position: Position = [...this.position, ...(fieldPath.match(/(?<=\[)[^\]]*|[^.[\]]+/g) ?? [])];
    const serverField = (path + fieldPath).replace(/^\./, "") || NO_FIELD;
    this.check.add({ position, reason, message, isSentence: true, immutable, serverField });
  }
}
