import type { KubeObject } from "deploywright";
import { readCorpus } from "../../test/support/corpus.js";

/** Manifests of this many Deployments: the corpus's, repeated under new names. Each call makes fresh objects. */
export function fleet(count: number, namespace: string): KubeObject[] {
  const texts = readCorpus("workloads")
    .filter(({ desired, stored }) => desired.kind === "Deployment" && stored)
    .map(({ desired }) => JSON.stringify(desired));
  return Array.from({ length: count }, (_, i) => {
    const manifest = JSON.parse(texts[i % texts.length] as string) as KubeObject;
    manifest.metadata.namespace = namespace;
    manifest.metadata.name = `app-${i}`;
    return manifest;
  });
}

/** Does the work for each item, eight at a time. */
export async function inFlight<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < items.length) await work(items[next++] as T);
  };
  await Promise.all(Array.from({ length: 8 }, worker));
}
