import { getOwn, isObject, type Path } from "@deploywright/model";

/** The first path at which `sent` lacks or changes something in `meant`. A null means nothing, so it may go. */
export function findLoss(meant: unknown, sent: unknown, path: Path = []): Path | undefined {
  if (typeof meant !== "object") return meant === sent ? undefined : path;
  if (meant === null) return undefined;
  if (typeof sent !== "object" || sent === null || Array.isArray(meant) !== Array.isArray(sent)) return path;
  for (const [key, child] of Object.entries(meant)) {
    const lost = isObject(sent)
      ? findLoss(child, getOwn(sent, key), [...path, key])
      : findLoss(child, (sent as unknown[])[Number(key)], [...path, Number(key)]);
    if (lost) return lost;
  }
  return undefined;
}
