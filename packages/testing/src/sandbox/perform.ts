// Carries out an operation that has one answer.
import { DeploywrightError, hasReason, refOf, serverRulesOf } from "@deploywright/model";
import type { Page } from "@deploywright/operations";
import type { Caller } from "@deploywright/store";
import type { Backing } from "./backing.js";
import { jsonReply, type Reply } from "./documents.js";
import type { DeleteCollection, List, Operation, Watch } from "./parse.js";
import type { Renderer } from "./render.js";
import { type Subject, successOf } from "./status.js";

export async function perform(
  backing: Backing,
  operation: Exclude<Operation, Watch> & Caller,
  subject: Subject,
  render: Renderer,
): Promise<Reply> {
  if (operation.verb === "list") return { text: render.page(await list(backing, operation)) };
  if (operation.verb === "deletecollection") return { text: render.page(await deleteAll(backing, operation)) };
  const { object, outcome } = await backing.api.handle(operation);
  if (!object) throw new DeploywrightError("NotFound", `${subject.kind.kind}: not found`);
  if (outcome === "removed" && !serverRulesOf(subject.kind).returnsDeleted)
    return jsonReply(successOf(subject, object.metadata.uid));
  return { code: outcome === "created" ? 201 : 200, text: render.object(object) };
}

export async function list({ api, revision }: Backing, { notOlderThan, ...request }: List): Promise<Page> {
  if (notOlderThan <= revision()) return (await api.handle(request)).page!;
  // An informer lists afresh when it sees this cause.
  const cause = { field: "", reason: "ResourceVersionTooLarge", message: "Too large resource version" };
  throw new DeploywrightError("Timeout", `${cause.message}: ${notOlderThan}, current: ${revision()}`, {
    causes: [cause],
  });
}

async function deleteAll({ api }: Backing, { target, page: part, ...options }: DeleteCollection): Promise<Page> {
  const { user, signal, verb: stepOf } = options;
  const page = (await api.handle({ verb: "list", stepOf, target, ...part, user, signal })).page!;
  for (const object of page.items) {
    await api.handle({ ...options, verb: "delete", stepOf, target: refOf(object) }).catch((error: unknown) => {
      if (!hasReason(error, "NotFound")) throw error;
    });
  }
  return page;
}
