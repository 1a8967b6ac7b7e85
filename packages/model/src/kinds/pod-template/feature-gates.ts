import type { ServerRules } from "../../catalog/server-rules.js";
import { getIn, isObject } from "../../object/json.js";
import { dropGatedSettings } from "./gated-fields.js";
import { allContainers, type PodSpec } from "./pod.js";

/** What the default feature gates do to the pod spec at `templatePath`: a server accepts image volumes, and drops them. */
export function podFeatureGates(
  templatePath: readonly string[],
): Required<Pick<ServerRules, "decode" | "dropDisabledFields">> {
  const specOf = (object: unknown): unknown => getIn(object, [...templatePath, "spec"]);
  return {
    // Nor does it fill in their defaults, which managedFields would show.
    decode(object, input) {
      const stated = getIn(specOf(input), ["volumes"]) as unknown[] | undefined;
      (specOf(object) as PodSpec | undefined)?.volumes?.forEach(({ image }, index) => {
        if (isObject(image) && !getIn(stated?.[index], ["image", "pullPolicy"])) delete image.pullPolicy;
      });
    },
    dropDisabledFields(object) {
      const spec = specOf(object) as PodSpec | undefined;
      if (spec) dropImageVolumes(dropGatedSettings(spec));
    },
  };
}

function dropImageVolumes(spec: PodSpec): void {
  const names = new Set(spec.volumes?.filter((volume) => "image" in volume).map(({ name }) => name));
  if (names.size === 0) return;
  const dropFrom = (parent: object, list: string): void => {
    const kept = (getIn(parent, [list]) as { name: string }[] | undefined)?.filter(({ name }) => !names.has(name));
    if (kept?.length) Object.assign(parent, { [list]: kept });
    else Reflect.deleteProperty(parent, list);
  };
  dropFrom(spec, "volumes");
  for (const container of allContainers(spec)) dropFrom(container, "volumeMounts");
}
