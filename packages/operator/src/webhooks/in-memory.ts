import type { Catalog, KubeObject } from "@deploywright/model";
import type { AdmissionHook, ConversionHook, ValidatingHook } from "@deploywright/store";
import { convertTo } from "../kind/convert.js";
import type { KindDetails } from "../kind/define-kind.js";
import { assertAdmitted, mutated } from "./admission.js";
import { webhooksOf, type WebhookType } from "./paths.js";

/** An operator's kinds and webhook functions, as options of `createMemoryClient` and `createTestCluster`. */
export type ServerOptions = {
  /** The operator's kinds, and those of its own `catalog`. */
  readonly catalog: Catalog;
  /** Runs the kinds' `mutate`. */
  readonly admission: readonly AdmissionHook[];
  /** Runs the kinds' `validate`. */
  readonly validating: readonly ValidatingHook[];
  /** Runs the `up` and `down` of their older versions. */
  readonly conversions: readonly ConversionHook[];
};

export function serverOptionsOf({
  kinds,
  catalog,
}: {
  kinds: readonly KindDetails[];
  catalog: Catalog;
}): ServerOptions {
  const needing = (type: WebhookType): KindDetails[] => kinds.filter((kind) => webhooksOf(kind).includes(type));
  return {
    catalog,
    admission: needing("mutate").map(mutatingHook),
    validating: needing("validate").map(validatingHook),
    conversions: needing("convert").map((kind) => ({
      group: kind.options.group,
      kind: kind.options.kind,
      convert: (object, apiVersion) => convertTo(kind, object, apiVersion),
    })),
  };
}

const isOf = ({ options }: KindDetails, object: KubeObject | undefined): object is KubeObject =>
  object?.kind === options.kind && object.apiVersion.startsWith(`${options.group}/`);

/** As with `matchPolicy: Equivalent`, the functions see only the current version. */
const current = (kind: KindDetails, object: KubeObject): KubeObject =>
  convertTo(kind, object, `${kind.options.group}/${kind.options.version}`);

function mutatingHook(kind: KindDetails): AdmissionHook {
  return async (object, { oldObject }) => {
    if (!isOf(kind, object)) return object;
    const result = await mutated(kind, current(kind, object), oldObject && current(kind, oldObject));
    return convertTo(kind, result, object.apiVersion);
  };
}

function validatingHook(kind: KindDetails): ValidatingHook {
  return async ({ object, oldObject, subresource }) => {
    if (isOf(kind, object) && subresource === undefined)
      await assertAdmitted(kind, current(kind, object), oldObject && current(kind, oldObject));
  };
}
