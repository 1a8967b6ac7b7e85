// What `kubectl auth can-i` asks. A review is answered and not stored, so it is no kind of the store's.
import { getIn, isObject } from "@deploywright/model";
import type { User } from "@deploywright/store";
import { allows, type Policy, rulesFor } from "../rbac/policy.js";
import { parseBody, PROTOBUF_TYPE, typeIn } from "./media.js";
import { type Layout, readProtobuf } from "./protobuf.js";
import { badRequest, invalid } from "./status.js";

const API_VERSION = "authorization.k8s.io/v1";
const ADMINISTRATOR: User = { name: "admin", groups: ["system:masters", "system:authenticated"] };

export type Review = {
  readonly kind: string;
  /** Of its spec. kubectl cannot be set to send a review as JSON. */
  readonly layout: Layout;
  readonly statusOf: (spec: unknown, policy: Policy, user: User) => object;
};

function textAt(spec: unknown, ...path: string[]): string {
  const value = getIn(spec, path) ?? "";
  if (typeof value !== "string") throw badRequest(`spec.${path.join(".")} must be a string`);
  return value;
}

const ACCESS: Review = {
  kind: "SelfSubjectAccessReview",
  layout: [
    ["resourceAttributes", ["namespace", "verb", "group", "version", "resource", "subresource", "name"]],
    ["nonResourceAttributes", ["path", "verb"]],
  ],
  statusOf(spec, policy, user) {
    const [about, ...others] = ["resourceAttributes", "nonResourceAttributes"].filter((field) => getIn(spec, [field]));
    if (!about || others.length > 0)
      throw invalid(
        "spec.resourceAttributes",
        "or nonResourceAttributes must be set, and not both",
        "FieldValueInvalid",
      );
    const text = (field: string): string => textAt(spec, about, field);
    const verb = text("verb");
    if (about === "nonResourceAttributes")
      return { allowed: allows(policy, user, undefined, { verb, url: text("path") }) };
    const resource = text("subresource") ? `${text("resource")}/${text("subresource")}` : text("resource");
    const permission = { verb, group: text("group"), resource, name: text("name") };
    return { allowed: allows(policy, user, text("namespace") || undefined, permission) };
  },
};

const RULES: Review = {
  kind: "SelfSubjectRulesReview",
  layout: ["namespace"],
  statusOf(spec, policy, user) {
    const namespace = textAt(spec, "namespace");
    if (!namespace) throw badRequest("spec.namespace is required");
    const rules = rulesFor(policy, user, namespace);
    return {
      resourceRules: rules.filter(({ resources }) => resources?.length),
      nonResourceRules: rules.filter(({ nonResourceURLs }) => nonResourceURLs?.length),
      incomplete: false,
    };
  },
};

export const reviewAt = (segments: readonly string[]): Review | undefined =>
  [ACCESS, RULES].find(({ kind }) => segments.join("/") === `apis/${API_VERSION}/${kind.toLowerCase()}s`);

export function answerReview(
  { kind, layout, statusOf }: Review,
  { body, contentType = "" }: { readonly body: Buffer; readonly contentType: string | undefined },
  policy: Policy,
  user: User = ADMINISTRATOR,
): object {
  const isProtobuf = typeIn(contentType) === PROTOBUF_TYPE;
  const sent = isProtobuf ? readProtobuf(body, [undefined, ["spec", layout]]) : parseBody(body.toString(), contentType);
  if (!isObject(sent)) throw badRequest(`the body must be a ${kind}`);
  const { spec } = sent;
  const status = statusOf(spec, policy, user);
  return { kind, apiVersion: API_VERSION, metadata: {}, spec, status };
}
