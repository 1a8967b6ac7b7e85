// The `deploywright/operator` entry point.
export { defineController, defineKind, defineOperator, migrateStoredObjects } from "@deploywright/operator";
export type {
  AdmissionVerdict,
  Child,
  ChildOptions,
  ControllerDefinition,
  CustomResource,
  DeepReadonly,
  DesiredState,
  KindColumn,
  KindDefinition,
  KindOptions,
  KindRule,
  MainOptions,
  ManifestOptions,
  OlderVersion,
  Operator,
  OperatorContext,
  OperatorHost,
  OperatorOptions,
  PolicyRule,
  ResourceOf,
  SchemaInput,
  SchemaValue,
  ServerOptions,
  StandardJsonSchema,
  StatusOf,
  Untransformed,
  WebhookAddress,
} from "@deploywright/operator";

// Lets a user's compiler name the types of other entry points when it writes declarations.
export type {} from "./memory.js";
export type {} from "./runtime.js";
