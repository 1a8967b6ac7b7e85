import { DeploywrightError } from "@deploywright/model";
import type { Subresource } from "../context/hooks.js";
import type { Answer } from "../context/request.js";
import { describe, type Store } from "../context/store.js";
import { load, type Target } from "../storage/target.js";
import { fromStorage } from "../storage/versions.js";
import { scaleOf } from "./scale.js";

export async function getObject(store: Store, target: Target, subresource: Subresource | undefined): Promise<Answer> {
  assertHasSubresource(target, subresource);
  const { subject, kind } = target;
  const stored = await load(store, subject);
  const object = stored && fromStorage(store, stored, kind);
  return { object: object && subresource === "scale" ? scaleOf(object, kind.scale!) : object };
}

/** A server answers with a bare 404, which sends people looking for the object. */
export function assertHasSubresource({ subject, kind }: Target, subresource: Subresource | undefined): void {
  if (subresource === undefined || (subresource === "status" ? kind.hasStatus : kind.scale)) return;
  const advice = kind.isCustom ? `. Add subresources.${subresource} to its CustomResourceDefinition.` : "";
  const message = `${describe(subject)}: this kind has no ${subresource} subresource${advice}`;
  throw new DeploywrightError("NotFound", message, { retryable: false });
}
