// What the packages above may use. What users get is picked by hand in the `deploywright` package.
export * from "./controller/children.js";
export * from "./controller/create-controllers.js";
export * from "./controller/define-controller.js";
export * from "./define-operator.js";
export * from "./kind/define-kind.js";
export * from "./kind/migrate.js";
export * from "./kind/options.js";
export * from "./manifests/manifests.js";
export type { WebhookAddress } from "./manifests/webhooks.js";
export * from "./parts.js";
export type { MainOptions } from "./process/main.js";
export * from "./schema/standard-schema.js";
export type { ServerOptions } from "./webhooks/in-memory.js";
