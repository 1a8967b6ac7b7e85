import { hasReason, type KubeObject, type Query, type Ref } from "@deploywright/model";
import { callHost, understandError } from "./host-error.js";
import type { Client, GetOptions, Lister, Page } from "./ports.js";

const PAGE_SIZE = 500;

/** The object, or undefined, however the host says that it does not exist. */
export async function readObject<T = KubeObject>(
  client: Pick<Client, "get">,
  ref: Ref,
  options: GetOptions = {},
): Promise<T | undefined> {
  try {
    return ((await client.get(ref, options)) ?? undefined) as T | undefined;
  } catch (thrown) {
    const error = understandError(thrown, "get", ref);
    if (hasReason(error, "NotFound")) return undefined;
    throw error;
  }
}

/** Every page of a list. */
export async function listAll<T = KubeObject>(
  client: Lister,
  query: Query,
  { signal }: { signal?: AbortSignal } = {},
): Promise<Page<T>> {
  const items: T[] = [];
  for (let token: string | undefined; ;) {
    const page = await callHost("list", undefined, () =>
      client.list(query, { limit: PAGE_SIZE, continue: token, signal }),
    );
    for (const item of page.items) items.push(item as T);
    token = page.continue;
    if (!token) return { items, resourceVersion: page.resourceVersion };
  }
}
