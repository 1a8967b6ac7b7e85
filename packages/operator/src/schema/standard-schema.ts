import { DeploywrightError, isObject, type JsonObject } from "@deploywright/model";

/** A schema of any library that implements Standard JSON Schema, as zod, ArkType and Valibot's adapter do. */
export interface StandardJsonSchema {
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

/** Marks a node that the library could not express, with its reason. */
export const UNREPRESENTABLE = "x-unrepresentable";

const marked = (reason: string): JsonObject => ({ [UNREPRESENTABLE]: reason });

// Left to themselves, libraries throw without saying where. These ask for a marker instead, and to omit refinements.
const LIBRARY_OPTIONS: Readonly<Record<string, Record<string, unknown>>> = {
  zod: { unrepresentable: ({ message }: { message: string }) => marked(message) },
  arktype: {
    fallback: {
      predicate: ({ base }: { base: unknown }) => base,
      morph: ({ base }: { base: unknown }) => base,
      default: ({ code }: { code: string }) => marked(`JSON has no ${code}`),
    },
  },
  valibot: {
    errorMode: "ignore",
    overrideSchema: ({ errors }: { errors?: string[] }) => errors?.[0] && marked(errors[0]),
  },
};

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
