// What must be asked of each schema library to get a JSON Schema that says what the schema means.
import { getIn, type JsonObject } from "@deploywright/model";

/** Marks a node that the library could not express, with its reason. */
export const UNREPRESENTABLE = "x-unrepresentable";

const marked = (reason: string): JsonObject => ({ [UNREPRESENTABLE]: reason });

/** JSON Schema has no flags, so libraries drop them. RE2 takes them in the pattern. */
function restoreFlags(node: JsonObject, pattern: unknown): void {
  const { source, flags = "" } = (pattern ?? {}) as Partial<RegExp>;
  const kept = flags.replace(/[^ims]/g, "");
  if (kept === "") return;
  for (const part of [node, ...((node.allOf ?? []) as JsonObject[])])
    if (part.pattern === source) part.pattern = `(?${kept})${source}`;
}

type ValibotAction = { readonly type: string; readonly requirement?: RegExp };

// Left to themselves, libraries throw without saying where. These ask for a marker instead, and to omit refinements.
export const LIBRARY_OPTIONS: Readonly<Record<string, Record<string, unknown>>> = {
  zod: {
    unrepresentable: ({ message }: { message: string }) => marked(message),
    override({ zodSchema, jsonSchema }: { zodSchema: { _zod: JsonObject }; jsonSchema: JsonObject }) {
      for (const check of (getIn(zodSchema._zod, ["def", "checks"]) ?? []) as { _zod: JsonObject }[])
        restoreFlags(jsonSchema, getIn(check._zod, ["def", "pattern"]));
    },
  },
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
    overrideAction({ valibotAction, jsonSchema }: { valibotAction: ValibotAction; jsonSchema: JsonObject }) {
      const { type, requirement } = valibotAction;
      if (type === "regex") restoreFlags(jsonSchema, requirement);
      // It is called a date-time, but has neither seconds nor a zone.
      if (type === "iso_date_time") jsonSchema.pattern = requirement?.source;
    },
  },
};
