import { DeploywrightError, isObject } from "@deploywright/model";
import { LIBRARY_OPTIONS } from "./libraries.js";

/** A schema of any library that implements Standard JSON Schema, as zod, ArkType and Valibot's adapter do. */
export interface StandardJsonSchema {
  /** The part of the standard that is read: the schema's types, and the JSON Schema of its input. */
  readonly "~standard": {
    readonly vendor: string;
    readonly types?: { readonly input: unknown; readonly output: unknown } | undefined;
    readonly jsonSchema: { input(options: { target: string; libraryOptions?: Record<string, unknown> }): unknown };
  };
}

/** What may be sent for a schema: fields with a default are optional. */
export type SchemaInput<Schema extends StandardJsonSchema> = NonNullable<Schema["~standard"]["types"]>["input"];

/** What the server stores for a schema: its defaults are filled in, but no transform has run. */
export type SchemaValue<Schema extends StandardJsonSchema> = Untransformed<
  SchemaInput<Schema>,
  NonNullable<Schema["~standard"]["types"]>["output"]
>;

/** `Output`, but with the type of `Input` wherever a transform changed it. */
export type Untransformed<Input, Output> = [Output] extends [Input]
  ? Output
  : [NonNullable<Input>, NonNullable<Output>] extends [readonly (infer In)[], readonly (infer Out)[]]
    ? Untransformed<In, Out>[] | Extract<Output, null | undefined>
    : [NonNullable<Input>, NonNullable<Output>] extends [infer In extends object, infer Out extends object]
      ? [keyof Out] extends [keyof In]
        ? { [Key in keyof Out]: Untransformed<In[Key & keyof In], Out[Key]> } | Extract<Output, null | undefined>
        : Input
      : Input;

/** The JSON Schema of what a schema takes. `subject` and `field` name it in an error. */
export function jsonSchemaOf(schema: unknown, subject: string, field: string): unknown {
  const standard = (schema as Partial<StandardJsonSchema> | undefined)?.["~standard"];
  const refusal = (problem: string, cause?: unknown): DeploywrightError =>
    new DeploywrightError("Invalid", `${subject}: ${field} ${problem}`, { field, cause });
  if (!isObject(standard?.jsonSchema)) {
    throw refusal(
      "must be a Standard JSON Schema: one of zod 4.2 or later, of ArkType, or of Valibot through toStandardJsonSchema",
    );
  }
  const failures: unknown[] = [];
  for (const target of ["draft-2020-12", "draft-07", "openapi-3.0"]) {
    try {
      return standard.jsonSchema.input({ target, libraryOptions: LIBRARY_OPTIONS[standard.vendor] });
    } catch (error) {
      failures.push(error);
    }
  }
  throw refusal(`has no JSON Schema: ${(failures[0] as Error | undefined)?.message}`, failures[0]);
}
