import type { DeploymentConfig, DeploymentTrigger, ImageChangeParams, ImageReference } from "./deployment-config.js";

/** The parameters of a config's ImageChange triggers, in order. They are the config's own objects. */
export function imageTriggersOf(config: Pick<DeploymentConfig, "spec">): ImageChangeParams[] {
  return (config.spec.triggers ?? []).flatMap((trigger) => imageParamsOf(trigger) ?? []);
}

export function imageParamsOf(trigger: DeploymentTrigger): ImageChangeParams | undefined {
  return trigger.type === "ImageChange" && trigger.imageChangeParams?.from ? trigger.imageChangeParams : undefined;
}

/** Absent triggers default to ConfigChange. An empty list does not. */
export function hasConfigChangeTrigger({ spec }: DeploymentConfig): boolean {
  return spec.triggers?.some(({ type }) => type === "ConfigChange") ?? true;
}

/** A reference in its stored spelling: the old kinds that named a whole stream become one of its tags. */
export function asStreamTag(from: ImageReference): ImageReference {
  if (from.kind !== "ImageStream" && from.kind !== "ImageRepository")
    return { ...from, kind: from.kind || "ImageStreamTag" };
  return {
    ...from,
    kind: "ImageStreamTag",
    name: !from.name || from.name.includes(":") ? from.name : `${from.name}:latest`,
  };
}

/** The tag that a trigger follows, spelled in full. */
export function tagOf({ from }: ImageChangeParams, config: Pick<DeploymentConfig, "metadata">): ImageReference {
  const namespace = from.namespace || config.metadata.namespace;
  return { kind: "ImageStreamTag", ...(namespace && { namespace }), name: asStreamTag(from).name };
}

/** Namespace and name together tell one tag from another. */
export function isSameTag(a: ImageReference, b: ImageReference): boolean {
  return a.name === b.name && a.namespace === b.namespace;
}

/** A tag as messages name it: `shared/db:15`. */
export function describeTag({ namespace, name }: ImageReference): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The two halves of `stream:tag`. */
export function splitTag(name: string): { stream: string; tag: string } {
  const colon = name.indexOf(":");
  return colon < 0 ? { stream: name, tag: "latest" } : { stream: name.slice(0, colon), tag: name.slice(colon + 1) };
}

/** The tags, each once, of the triggers that have no image yet. Only one from elsewhere has its namespace in front. */
export function unresolvedTags(config: DeploymentConfig, triggers = imageTriggersOf(config)): string[] {
  const tags = triggers.filter((params) => !params.lastTriggeredImage).map((params) => tagOf(params, config));
  return [...new Set(tags.map((tag) => (tag.namespace === config.metadata.namespace ? tag.name : describeTag(tag))))];
}

/** The image that each container gets from a resolved trigger. Of two that name one container, the later wins. */
export function triggeredImages(triggers: readonly ImageChangeParams[]): Map<string, string> {
  return new Map(
    triggers.flatMap(({ containerNames, lastTriggeredImage }) =>
      lastTriggeredImage ? (containerNames ?? []).map((name) => [name, lastTriggeredImage] as const) : [],
    ),
  );
}
