import type { KindDetails } from "../kind/define-kind.js";

export type WebhookType = "mutate" | "validate" | "convert";

/** The webhooks that a kind needs. */
export function webhooksOf({ options }: KindDetails): WebhookType[] {
  const types: WebhookType[] = [];
  if (options.mutate) types.push("mutate");
  if (options.validate) types.push("validate");
  if (Object.keys(options.versions ?? {}).length > 0) types.push("convert");
  return types;
}

export const webhookPath = (type: WebhookType, { crd }: KindDetails): string => `/${type}/${crd.metadata.name}`;
