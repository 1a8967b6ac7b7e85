import { clone, DeploywrightError, equal, getOwn, isObject, type JsonObject, LIMITS } from "@deploywright/model";
import { applyOperation, type Operation, unescapePathComponent } from "fast-json-patch";

const MAX_OPERATIONS = 10_000;
/** As on a server, which keeps a short patch from doubling an object again and again. */
const MAX_COPIED_BYTES = 3 * 2 ** 20;

/** The operations in the body of a JSON patch. */
export function readOperations(body: unknown): JsonObject[] {
  if (!Array.isArray(body) || !body.every(isObject)) {
    throw new DeploywrightError("BadRequest", "a JSON patch must be a list of operations");
  }
  if (body.length <= MAX_OPERATIONS) return body;
  const message = `a JSON patch may have ${MAX_OPERATIONS} operations, and this one has ${body.length}`;
  throw new DeploywrightError("RequestEntityTooLarge", message);
}

/** RFC 6902, as the server reads it. Errors name the operation, and none of its values. */
export function jsonPatch(target: JsonObject, operations: readonly JsonObject[]): unknown {
  let document: unknown = clone(target);
  let copied = 0;
  operations.forEach((operation, index) => {
    try {
      if (operation.op === "copy") copied += JSON.stringify(locate(document, operation.from).value ?? null).length;
      if (copied > MAX_COPIED_BYTES) throw new Error(`it copies more than ${MAX_COPIED_BYTES} bytes in all`);
      document = perform(document, operation);
    } catch (error) {
      // The library's later lines quote the document.
      const problem = (error as Error).message.split("\n")[0];
      throw new DeploywrightError("Invalid", `operation ${index} of the JSON patch failed: ${problem}`);
    }
  });
  return document;
}

/** Where the server departs from the RFC: a missing field can be replaced or copied, and it tests equal to null. */
function perform(document: unknown, { op, path, from, value = null }: JsonObject): unknown {
  const isInsert = op === "add" || op === "copy" || op === "move";
  const at = locate(document, path, isInsert ? 1 : 0);
  if (op === "test") {
    if (at.isReachable && equal(at.value ?? null, value)) return document;
    throw new Error("the value is not the one that it tests for");
  }
  if (op === "copy" || op === "move") {
    const source = locate(document, from);
    if (!source.isReachable) throw new Error("its `from` does not exist");
    const rest = op === "move" ? perform(document, { op: "remove", path: from }) : document;
    return perform(rest, { op: "add", path, value: source.value });
  }
  if (op !== "add" && op !== "replace" && op !== "remove") throw new Error("its `op` is not one of RFC 6902");
  if (op === "remove" && at.value === undefined) throw new Error("its `path` does not exist");
  const isNewField = op === "replace" && at.isReachable && at.value === undefined;
  const operation = { op: isNewField ? "add" : op, path: at.pointer, value: clone(value) } as Operation;
  return applyOperation(document, operation, true).newDocument;
}

/**
 * What a pointer leads to, and the pointer with each negative index counted from its list's end. `isReachable`: there is
 * a value, or an object that could hold one. `room`: how far past its end the last list may be indexed.
 */
function locate(document: unknown, path: unknown, room = 0): { pointer: string; value: unknown; isReachable: boolean } {
  if (typeof path !== "string" || !/^(?:\/|$)/.test(path)) throw new Error("a path must be text that starts with /");
  const tokens = path.split("/");
  // The library refuses it, in words that would puzzle our caller.
  if (tokens.includes("__proto__")) throw new Error("a path cannot hold __proto__. Use a merge patch");
  if (tokens.length > LIMITS.depth) throw new Error(`a path may have ${LIMITS.depth} steps`);
  let value = document;
  let isReachable = true;
  for (let depth = 1; depth < tokens.length; depth++) {
    const token = tokens[depth]!;
    if (Array.isArray(value) && /^-?\d+$/.test(token)) {
      const end = value.length + (depth === tokens.length - 1 ? room : 0);
      const index = Number(token) < 0 ? Number(token) + end : Number(token);
      if (index < 0 || index >= end) throw new Error("an index is out of range");
      tokens[depth] = String(index);
      value = value[index];
    } else {
      isReachable = isObject(value);
      value = isObject(value) ? getOwn(value, unescapePathComponent(token)) : undefined;
    }
  }
  return { pointer: tokens.join("/"), value, isReachable };
}
