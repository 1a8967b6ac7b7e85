import { compilePattern, type Pattern, type PatternError } from "../cel/pattern/pattern.js";
import { printable, quote } from "../error/printable.js";
import { equal } from "../object/equal.js";
import type { JsonObject } from "../object/json.js";
import { formatPath } from "../path/path.js";
import { Check, type FaultReason, type Finding, NO_FIELD } from "../validation/check.js";
import type { CrdVersion } from "./definition.js";
import {
  selectEmbeddedResources,
  selectUniqueLists,
  validateEmbeddedResources,
  validateScale,
  validateUniqueLists,
} from "./extensions.js";
import type { JsonSchema } from "./json-schema.js";
import { CRD_LIMITS } from "./limits.js";
import { Rules } from "./rules.js";
import { type Selection, selectNodes, visitSelected } from "./selection.js";
import { findValueFaults } from "./values.js";

/** Rules rely on types, on required fields and on sizes, so the server runs none after one of these faults. */
const STOPS_RULES: readonly FaultReason[] = [
  "FieldValueNotSupported",
  "FieldValueRequired",
  "FieldValueTooLong",
  "FieldValueTooMany",
  "FieldValueTypeInvalid",
];
/** How many steps of a pattern's program cost as much as checking one value. */
const PATTERN_STEPS_PER_STEP = 32;
const MOST_WARNINGS = 20;

class OutOfSteps extends Error {}

/** Judges the objects of one version of a CRD, in the server's order. */
export class Validator {
  private readonly rules: Rules;
  private readonly uniqueLists: Selection | undefined;
  private readonly embedded: Selection | undefined;
  private readonly patterns = new Map<string, Pattern | PatternError>();
  private skipped: { readonly selection: Selection | undefined } | undefined;

  constructor(private readonly version: CrdVersion) {
    this.rules = new Rules(version.schema);
    this.uniqueLists = selectUniqueLists(version.schema);
    this.embedded = selectEmbeddedResources(version.schema);
  }

  /** Both objects are pruned and defaulted. `check` holds the faults of the metadata, which can stop the rules too. */
  validate(object: JsonObject, old: JsonObject | undefined, check: Check): void {
    // Only a write to the subresource changes status. The server then holds the rest to the CEL rules alone.
    const isStatusWrite = this.version.hasStatus && old !== undefined && !equal(object.status, old.status);
    if (!this.validateValues(object, old, isStatusWrite, check)) return;
    if (this.version.scale) validateScale(object, this.version.scale, check);
    if (!isStatusWrite) validateEmbeddedResources(object, this.embedded, check);

    // One repeated item anywhere in the stored object lets all of them through.
    const repeats = this.repeatsIn(object);
    if (repeats.length > 0 && !(old && this.repeatsIn(old).length > 0)) for (const repeat of repeats) check.add(repeat);

    if (!this.rules.selection) return;
    if (!check.hasFound(({ reason }) => STOPS_RULES.includes(reason))) this.rules.validate(object, old, check);
    else check.fail("its CEL rules are checked only once these faults are mended", NO_FIELD);
  }

  /** A sentence for each rule that applies to the object and cannot be run here. */
  skippedRules(object: JsonObject): string[] {
    this.skipped ??= { selection: selectNodes(this.version.schema, (schema) => this.skippedAt(schema).length > 0) };
    if (!this.skipped.selection) return [];
    const findings: Finding[] = [];
    const seen = new Set<JsonSchema>();
    visitSelected(object, this.skipped.selection, new Check(findings), (_value, schema, at) => {
      if (!seen.has(schema)) for (const warning of this.skippedAt(schema)) at.fail(warning);
      seen.add(schema);
    });
    return findings
      .slice(0, MOST_WARNINGS)
      .map(({ position, message }) => `${formatPath(position) || "The object"} ${message}`);
  }

  private skippedAt(schema: JsonSchema): string[] {
    const sources = schema["x-kubernetes-validations"];
    if (!sources) return [];
    return this.rules
      .at(schema)
      .flatMap((rule, index) =>
        rule.state === "ready"
          ? []
          : `is left to the server to check by the rule ${quote(sources[index]!.rule)}: ${printable(rule.message)}`,
      );
  }

  private repeatsIn(object: JsonObject): Finding[] {
    const findings: Finding[] = [];
    validateUniqueLists(object, this.uniqueLists, new Check(findings));
    return findings;
  }

  /** False if it ran out of steps. */
  private validateValues(object: JsonObject, old: JsonObject | undefined, onlyStatus: boolean, check: Check): boolean {
    let remaining: number = CRD_LIMITS.steps;
    const spend = (steps: number): void => {
      if ((remaining -= steps) < 0) throw new OutOfSteps();
    };
    const matches = (source: string, text: string): boolean => {
      const pattern = this.pattern(source);
      // One that is too large for us is left to the server.
      if ("error" in pattern) return true;
      spend((pattern.size * text.length) / PATTERN_STEPS_PER_STEP);
      return pattern.matches(text);
    };
    try {
      for (const fault of findValueFaults(object, this.version.schema, { old, matches, spend }))
        if (!onlyStatus || fault.position[0] === "status") check.add(fault);
      return true;
    } catch (error) {
      if (!(error instanceof OutOfSteps)) throw error;
      check.fail(`checking it against its schema was stopped at the limit of ${CRD_LIMITS.steps} steps`, NO_FIELD);
      return false;
    }
  }

  private pattern(source: string): Pattern | PatternError {
    let pattern = this.patterns.get(source);
    if (!pattern) this.patterns.set(source, (pattern = compilePattern(source)));
    return pattern;
  }
}
