// As much of protobuf as a review takes: strings and messages. A library would want each message's .proto file.
import type { JsonObject } from "@deploywright/model";
import { badRequest } from "./status.js";

/** A message's fields, from number 1: a string's name, a message's name and layout, or nothing for one to pass over. */
export type Layout = readonly (string | readonly [string, Layout] | undefined)[];

const MAGIC = "k8s\0";
const LENGTH_DELIMITED = 2;

const malformed = (): Error => badRequest("the body of the request is not valid protobuf");

/** Reads an object out of Kubernetes' envelope, in which it is field 2. */
export function readProtobuf(bytes: Buffer, layout: Layout): unknown {
  if (bytes.toString("latin1", 0, MAGIC.length) !== MAGIC) throw malformed();
  return readMessage(bytes.subarray(MAGIC.length), [undefined, ["object", layout]]).object;
}

function readMessage(bytes: Buffer, layout: Layout): JsonObject {
  let at = 0;
  function varint(): number {
    for (let value = 0, scale = 1; at < bytes.length && scale < 2 ** 32; scale *= 128) {
      const byte = bytes[at++]!;
      value += (byte % 128) * scale;
      if (byte < 128) return value;
    }
    throw malformed();
  }

  const message: JsonObject = {};
  while (at < bytes.length) {
    const tag = varint();
    const size = varint();
    if (tag % 8 !== LENGTH_DELIMITED || size > bytes.length - at) throw malformed();
    const content = bytes.subarray(at, (at += size));
    const field = layout[Math.floor(tag / 8) - 1];
    if (typeof field === "string") message[field] = content.toString();
    else if (field) message[field[0]] = readMessage(content, field[1]);
  }
  return message;
}
