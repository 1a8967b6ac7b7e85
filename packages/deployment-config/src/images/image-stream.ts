import type { ImageReference, ObjectMeta, Query } from "@deploywright/model";

/** The apiVersion and kind of ImageStreams. */
export const IMAGE_STREAM: Query = { apiVersion: "image.openshift.io/v1", kind: "ImageStream" };

/** One image that a tag points, or once pointed, to. */
export type TagEvent = { dockerImageReference: string; image?: string; created?: string; generation?: number };

/** An image.openshift.io/v1 ImageStream, as far as triggers read it. */
export type ImageStream = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec?: { tags?: { name: string; from?: ImageReference; referencePolicy?: { type?: string } }[] };
  status?: {
    dockerImageRepository?: string;
    /** Each tag's images, newest first. */
    tags?: { tag: string; items?: TagEvent[] }[];
  };
};
