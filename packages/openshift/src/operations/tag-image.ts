import { IMAGE_STREAM, type ImageStream, withDeclaredTag, withPushedImage } from "@deploywright/deployment-config";
import { DeploywrightError, quote, splitTag, streamTagProblem } from "@deploywright/model";
import {
  type Client,
  readObject,
  retryOnConflict,
  type StatusWriter,
  type WriteOptions,
} from "@deploywright/operations";
import { save } from "./reading.js";

/** Options of {@link tagImage}. */
export type TagImageOptions = WriteOptions & {
  /** The time to record. By default the present. */
  now?: Date | number;
};

/**
 * Points a tag, named as `stream:tag`, at an image, and creates its ImageStream if need be.
 * It stands in for OpenShift's registry, which plain Kubernetes lacks: call it after pushing an image.
 */
export async function tagImage(
  client: Client & StatusWriter,
  to: { namespace?: string; name: string },
  image: string,
  options: TagImageOptions = {},
): Promise<ImageStream> {
  const { signal, now = Date.now() } = options;
  const { stream: name, tag } = splitTag(String(to.name));
  const problem = !to.namespace
    ? "needs a namespace"
    : tag === ""
      ? "needs a tag after the colon"
      : streamTagProblem(`${name}:${tag}`);
  if (problem) throw new DeploywrightError("Invalid", `The image stream tag ${quote(String(to.name))} ${problem}.`);
  if (typeof image !== "string" || !/^\S+$/.test(image)) {
    throw new DeploywrightError(
      "Invalid",
      `The image for ${quote(to.name)} must be a reference without spaces, such as "registry.example/web:1".`,
    );
  }
  const ref = { ...IMAGE_STREAM, namespace: to.namespace, name };

  return retryOnConflict(async () => {
    const live = await readObject<ImageStream>(client, ref, { fresh: true, signal });
    const declared = withDeclaredTag(
      live ?? { ...IMAGE_STREAM, metadata: { name, namespace: to.namespace } },
      tag,
      image,
    );
    const stream = declared === live ? live : await save(client, live ? "update" : "create", declared, options);
    const pushed = withPushedImage(stream, tag, image, Number(now));
    return pushed === stream ? stream : save(client, "updateStatus", pushed, options);
  }, signal);
}
