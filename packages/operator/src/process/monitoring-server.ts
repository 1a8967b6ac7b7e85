import { createServer } from "node:http";
import type { Health } from "@deploywright/runtime";
import { type Address, listen, type Listening } from "./listen.js";

export type Page = { readonly code: number; readonly type: string; readonly text: string };

const plain = (code: number, text: string): Page => ({ code, type: "text/plain; charset=utf-8", text: `${text}\n` });

export const healthPage = ({ ok, problems }: Health): Page => (ok ? plain(200, "ok") : plain(503, problems.join("\n")));

/** Serves a few pages by path, over plain HTTP. */
export function servePages(
  address: Address,
  pages: ReadonlyMap<string, () => Page | Promise<Page>>,
): Promise<Listening> {
  const pageAt = async (path: string): Promise<Page> => pages.get(path)?.() ?? plain(404, "not found");
  const server = createServer(async ({ url = "" }, response) => {
    const { code, type, text } = await pageAt(url.split("?")[0] ?? "").catch((error: unknown) =>
      plain(500, String(error)),
    );
    response.writeHead(code, { "content-type": type }).end(text);
  });
  return listen(server, address);
}
