import {
  allContainers,
  attempt,
  type DeploymentConfig,
  describeTag,
  edit,
  formatTime,
  getIn,
  type ImageChangeParams,
  imageTriggersOf,
  type ObjectInput,
  type Ref,
  type Result,
  splitTag,
  tagOf,
  triggeredImages,
  unresolvedTags,
} from "@deploywright/model";
import { IMAGE_STREAM, type ImageStream } from "./image-stream.js";
import { copyConfig } from "../read.js";

/** How many of a tag's images a stream keeps. */
const TAG_HISTORY = 20;

// A CRD does not check a stream's shape, so nothing here relies on it.
function listAt(value: unknown, ...path: string[]): unknown[] {
  const list = getIn(value, path);
  return Array.isArray(list) ? list : [];
}

function textAt(value: unknown, ...path: string[]): string | undefined {
  const text = getIn(value, path);
  return typeof text === "string" && text !== "" ? text : undefined;
}

/** The image that one of a stream's tags points to, if it has one. A Local tag points into the stream's own repository. */
export function resolveImageTag<S extends ObjectInput>(stream: S, tag: string): string | undefined {
  const history = listAt(stream, "status", "tags").find((entry) => textAt(entry, "tag") === (tag || "latest"));
  const [newest] = listAt(history, "items");
  const declared = listAt(stream, "spec", "tags").find((entry) => textAt(entry, "name") === (tag || "latest"));
  const repository = textAt(stream, "status", "dockerImageRepository");
  const digest = textAt(newest, "image");
  const isLocal = textAt(declared, "referencePolicy", "type") === "Local";
  return isLocal && repository && digest ? `${repository}@${digest}` : textAt(newest, "dockerImageReference");
}

/** The streams that a config's triggers follow, each once. */
export function imageStreamRefs(config: DeploymentConfig, { manual }: { manual: boolean }): Ref[] {
  const refs = new Map<string, Ref>();
  for (const params of imageTriggersOf(config)) {
    if (!params.automatic && !manual) continue;
    const { namespace, name } = tagOf(params, config);
    const ref = { ...IMAGE_STREAM, ...(namespace && { namespace }), name: splitTag(name).stream };
    refs.set(describeTag(ref), ref);
  }
  return [...refs.values()];
}

function currentImage(params: ImageChangeParams, config: DeploymentConfig, streams: readonly ObjectInput[]) {
  const { namespace, name } = tagOf(params, config);
  const { stream, tag } = splitTag(name);
  const isNamed = (candidate: ObjectInput): boolean =>
    textAt(candidate, "metadata", "name") === stream &&
    (textAt(candidate, "metadata", "namespace") ?? (config.metadata.namespace || undefined)) === namespace;
  const found = streams.find(isNamed);
  return found && resolveImageTag(found, tag);
}

/** A config with its triggers' current images. */
export type ImageResolution = {
  config: DeploymentConfig;
  /** Whether `config` differs from the one that was given. */
  changed: boolean;
  /** The tags that have never had an image, as `canTrigger` names them. While there is one, nothing is changed. */
  waitingFor: string[];
};

/**
 * The image change controller's decision: writes each automatic trigger's current image into `lastTriggeredImage` and
 * the containers that it names, over any edit by hand. A tag that has vanished keeps its last image.
 * With `manual`, the other triggers are resolved too.
 */
export function resolveImages<C extends ObjectInput, S extends ObjectInput>(
  config: C,
  streams: readonly S[],
  {
    manual = false,
  }: {
    /** Also resolve the triggers that are not automatic. Default `false`. */
    manual?: boolean;
  } = {},
): Result<ImageResolution> {
  return attempt(() => {
    const given = copyConfig(config);
    const chosen = (of: DeploymentConfig) => imageTriggersOf(of).filter(({ automatic }) => automatic || manual);
    const resolved = edit(given, (draft) => {
      for (const params of chosen(draft)) {
        const image = currentImage(params, given, streams);
        if (image) params.lastTriggeredImage = image;
      }
      setImages(draft, chosen(draft));
    });
    const waitingFor = unresolvedTags(resolved, chosen(resolved));
    const changed = waitingFor.length === 0 && resolved !== given;
    return { config: changed ? resolved : given, changed, waitingFor };
  });
}

/** What a rollout started by hand resolves: only the tags that have moved, whatever state the others are in. */
export function withMovedImages(
  config: DeploymentConfig,
  streams: readonly ObjectInput[],
  manual: boolean,
): DeploymentConfig {
  return edit(config, (draft) => {
    for (const params of imageTriggersOf(draft)) {
      const image = params.automatic || manual ? currentImage(params, config, streams) : undefined;
      if (!image || image === params.lastTriggeredImage) continue;
      params.lastTriggeredImage = image;
      setImages(draft, [params]);
    }
  });
}

function setImages(config: DeploymentConfig, triggers: readonly ImageChangeParams[]): void {
  const images = triggeredImages(triggers);
  for (const container of allContainers(config.spec.template.spec)) {
    const image = images.get(container.name);
    if (image) container.image = image;
  }
}

/** A stream whose spec points a tag at an image. The same object if it already does. */
export function withDeclaredTag(stream: ImageStream, tag: string, image: string): ImageStream {
  const tags = listAt(stream, "spec", "tags") as NonNullable<NonNullable<ImageStream["spec"]>["tags"]>;
  const current = tags.find((entry) => textAt(entry, "name") === tag);
  if (textAt(current, "from", "name") === image) return stream;
  const next = { ...current, name: tag, from: { kind: "DockerImage", name: image } };
  return { ...stream, spec: { ...stream.spec, tags: replaceOrAdd(tags, current, next) } };
}

/** A stream whose status has an image as a tag's newest. The same object if it already does. */
export function withPushedImage(stream: ImageStream, tag: string, image: string, now: number): ImageStream {
  const tags = listAt(stream, "status", "tags") as NonNullable<NonNullable<ImageStream["status"]>["tags"]>;
  const current = tags.find((entry) => textAt(entry, "tag") === tag);
  const earlier = Array.isArray(current?.items) ? current.items : [];
  if (textAt(earlier[0], "dockerImageReference") === image) return stream;
  const digest = image.split("@")[1];
  const pushed = { created: formatTime(now), dockerImageReference: image, ...(digest && { image: digest }) };
  const next = { tag, items: [pushed, ...earlier].slice(0, TAG_HISTORY) };
  return { ...stream, status: { ...stream.status, tags: replaceOrAdd(tags, current, next) } };
}

function replaceOrAdd<T>(items: readonly T[], current: T | undefined, next: T): T[] {
  return current === undefined ? [...items, next] : items.map((item) => (item === current ? next : item));
}
