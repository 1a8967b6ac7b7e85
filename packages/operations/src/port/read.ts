import { controllerOf, hasReason, type KubeObject, type Query, type Ref } from "@deploywright/model";
import { callHost, understandError } from "./host-error.js";
import type { Client, GetOptions, Lister, ListOptions, Page } from "./ports.js";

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

/** A page with only the objects that `controlledBy` asks for. An API server cannot select by it. */
export function onlyControlled(page: Page, { controlledBy }: ListOptions): Page {
  if (controlledBy === undefined) return page;
  return { ...page, items: page.items.filter((item) => controllerOf(item)?.uid === controlledBy) };
}

/** Options of {@link listAll}. `transform` sees each item as its page arrives, so that only its results are held. */
export type ListAllOptions<T> = { resourceVersion?: string; signal?: AbortSignal; transform?: (item: KubeObject) => T };

/**
 * Every page of a list. If the snapshot expires between two pages, it asks for all at once,
 * as starting over could be too slow again.
 */
export async function listAll<T = KubeObject>(
  client: Lister,
  query: Query,
  { resourceVersion, signal, transform = (item) => item as T }: ListAllOptions<T> = {},
): Promise<Page<T>> {
  let items: T[] = [];
  let limit: number | undefined = PAGE_SIZE;
  for (let token: string | undefined; ;) {
    let page: Page;
    try {
      const options =
        token || !resourceVersion ? { limit, continue: token, signal } : { limit, resourceVersion, signal };
      page = await callHost("list", undefined, () => client.list(query, options));
    } catch (error) {
      if (!token || limit === undefined || !hasReason(error, "Expired", "Gone")) throw error;
      items = [];
      limit = token = undefined;
      continue;
    }
    signal?.throwIfAborted();
    for (const item of page.items) items.push(transform(item));
    token = page.continue;
    if (!token) return { items, resourceVersion: page.resourceVersion };
  }
}
