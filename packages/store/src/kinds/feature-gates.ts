import { allContainers, getIn, type JsonObject, type Kind, type KubeObject, type PodSpec } from "@deploywright/model";

/** Drops, in place, fields that a server with the default feature gates accepts and does not store. */
export function dropGatedFields(object: KubeObject, { kind, templatePath }: Kind): void {
  const podSpec = templatePath && (getIn(object, [...templatePath, "spec"]) as PodSpec | undefined);
  if (podSpec) dropImageVolumes(podSpec);
  if (podSpec && kind === "StatefulSet") {
    delete (getIn(object, ["spec", "updateStrategy", "rollingUpdate"]) as JsonObject | undefined)?.maxUnavailable;
  }
}

/** Nor does such a server fill in those fields' defaults, which managedFields would show. */
export function undoGatedDefaults(object: KubeObject, input: unknown, { templatePath }: Kind): void {
  if (!templatePath) return;
  const [volumes, stated] = [object, input].map(
    (from) => getIn(from, [...templatePath, "spec", "volumes"]) as unknown[] | undefined,
  );
  volumes?.forEach((volume, index) => {
    const image = getIn(volume, ["image"]) as JsonObject | undefined;
    if (!getIn(stated?.[index], ["image", "pullPolicy"])) delete image?.pullPolicy;
  });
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
