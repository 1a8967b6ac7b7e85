import {
  DeploywrightError,
  describeInput,
  getIn,
  isObject,
  type JsonObject,
  type KubeObject,
} from "@deploywright/model";
import { compare } from "fast-json-patch";
import { convertTo } from "../kind/convert.js";
import type { KindDetails } from "../kind/define-kind.js";
import { assertAdmitted, mutated } from "./admission.js";
import type { WebhookType } from "./paths.js";

const malformed = (problem: string): DeploywrightError => new DeploywrightError("BadRequest", `The review ${problem}.`);

/** The answer to an AdmissionReview or a ConversionReview. Throws `BadRequest` for anything else. */
export async function answerReview(type: WebhookType, kind: KindDetails, review: unknown): Promise<JsonObject> {
  const expected =
    type === "convert"
      ? { apiVersion: "apiextensions.k8s.io/v1", kind: "ConversionReview" }
      : { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview" };
  if (!isObject(review) || review.kind !== expected.kind || review.apiVersion !== expected.apiVersion)
    throw malformed(`must be of the kind ${expected.kind}, in ${expected.apiVersion}`);
  const { request } = review;
  if (!isObject(request) || typeof request.uid !== "string") throw malformed("lacks request.uid");
  const response = type === "convert" ? convert(kind, request) : await admit(type, kind, request);
  return { ...expected, response: { uid: request.uid, ...response } };
}

function objectOf(kind: KindDetails, value: unknown, field: string): KubeObject {
  const isOurs = getIn(value, ["kind"]) === kind.options.kind && typeof getIn(value, ["apiVersion"]) === "string";
  if (isOurs && isObject(getIn(value, ["metadata"]))) return value as KubeObject;
  throw malformed(`has no ${kind.options.kind} in request.${field}`);
}

async function admit(type: WebhookType, kind: KindDetails, request: JsonObject): Promise<JsonObject> {
  if (request.operation === "DELETE") return { allowed: true };
  const object = objectOf(kind, request.object, "object");
  const previous = request.oldObject == null ? undefined : objectOf(kind, request.oldObject, "oldObject");
  if (object.apiVersion !== `${kind.options.group}/${kind.options.version}`)
    throw malformed(`must hold the version ${kind.options.version}`);
  try {
    if (type === "validate") return await assertAdmitted(kind, object, previous).then(() => ({ allowed: true }));
    const patch = compare(object, await mutated(kind, object, previous));
    if (patch.length === 0) return { allowed: true };
    return { allowed: true, patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
  } catch (error) {
    if (!(error instanceof DeploywrightError)) throw error;
    const { code, reason, message, causes } = error;
    return {
      allowed: false,
      status: {
        code,
        reason,
        message,
        details: { group: kind.options.group, kind: object.kind, name: object.metadata.name, causes },
      },
    };
  }
}

function convert(kind: KindDetails, { desiredAPIVersion, objects }: JsonObject): JsonObject {
  if (typeof desiredAPIVersion !== "string" || !Array.isArray(objects))
    throw malformed("lacks request.desiredAPIVersion or request.objects");
  const given = objects.map((object, index) => objectOf(kind, object, `objects[${index}]`));
  const convertedObjects: KubeObject[] = [];
  for (const object of given) {
    try {
      convertedObjects.push(convertTo(kind, object, desiredAPIVersion));
    } catch (error) {
      const message = `${describeInput(object)} cannot be converted: ${String((error as Error | undefined)?.message ?? error)}`;
      return { result: { status: "Failure", message } };
    }
  }
  return { convertedObjects, result: { status: "Success" } };
}
