import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { defineKind } from "deploywright/operator";
import { z } from "zod";
import { createAuthority } from "../../../testing/src/sandbox/certificates.js";
import { eventually } from "../../../../test/support/eventually.js";
import { detailsOf } from "../kind/define-kind.js";
import { serveWebhooks } from "./webhook-server.js";

const Note = defineKind({
  group: "example.com",
  version: "v2",
  kind: "Note",
  spec: z.object({ text: z.string(), id: z.unknown().optional() }),
  mutate: (note) => ({ ...note, spec: { ...note.spec, text: note.spec.text.trim() } }),
  validate: ({ spec }) => spec.text === "" && "it is empty",
  versions: {
    v1: {
      spec: z.object({ body: z.string(), id: z.unknown().optional() }),
      up: ({ body, id }) => ({ text: body.trim(), id }),
      down: ({ text, id }) => ({ body: text, id }),
    },
  },
});
const folder = mkdtempSync(join(tmpdir(), "webhooks-"));
const authority = createAuthority();
const warnings = [];
const logger = { debug() {}, info() {}, error() {}, warn: (_, message) => warnings.push(message) };
const options = {
  kinds: [detailsOf(Note)],
  address: { host: "127.0.0.1", port: 0 },
  certificateFolder: folder,
  logger,
  onAnswered() {},
};
let server;

beforeAll(async () => {
  const { cert, key } = authority.issue("webhooks");
  writeFileSync(join(folder, "tls.crt"), cert);
  writeFileSync(join(folder, "tls.key"), key);
  server = await serveWebhooks(options);
});
afterAll(async () => {
  await server.close();
  rmSync(folder, { recursive: true });
});

/** With `headers`, the body is never finished. */
function post(type, body, headers?) {
  return new Promise((resolve, reject) => {
    const target = {
      host: "127.0.0.1",
      port: server.port,
      path: `/${type}/notes.example.com?timeout=10s`,
      method: "POST",
      ca: authority.ca,
      headers,
      agent: false,
    };
    const outgoing = request(target, async (reply) => {
      const text = Buffer.concat(await reply.toArray()).toString();
      resolve({ code: reply.statusCode, text, ...JSON.parse(text) });
      outgoing.destroy();
    }).on("error", reject);
    outgoing[headers ? "write" : "end"](typeof body === "string" ? body : JSON.stringify(body));
  });
}
const note = (spec, version = "v2") => ({
  apiVersion: `example.com/${version}`,
  kind: "Note",
  metadata: { name: "a" },
  spec,
});
const admission = (object) => ({
  apiVersion: "admission.k8s.io/v1",
  kind: "AdmissionReview",
  request: { uid: "u", operation: "CREATE", object },
});
const conversion = (objects) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "ConversionReview",
  request: { uid: "u", desiredAPIVersion: "example.com/v2", objects },
});

test("a mutation is the smallest patch, and a refusal says why", async () => {
  const { response } = await post("mutate", admission(note({ text: " a ", id: 1 })));
  expect(JSON.parse(atob(response.patch))).toEqual([{ op: "replace", path: "/spec/text", value: "a" }]);
  expect((await post("mutate", admission(note({ text: "a" })))).response).toEqual({ uid: "u", allowed: true });
  expect((await post("validate", admission(note({ text: "" })))).response).toMatchObject({
    uid: "u",
    allowed: false,
    status: { code: 422, message: "Note a: it is empty" },
  });
});

test("a conversion keeps the digits of a large integer, and a failed one names the object", async () => {
  const review = JSON.stringify(conversion([note({ body: "a", id: 7 }, "v1")])).replace(":7", ":1234567890123456789");
  expect((await post("convert", review)).text).toContain('"spec":{"text":"a","id":1234567890123456789}');
  expect((await post("convert", conversion([note({}, "v1")]))).response.result).toEqual({
    status: "Failure",
    message: expect.stringMatching(/^Note a cannot be converted/),
  });
});

test.each([
  ["validate", '{"password": hunter2', 400, /^The review is not JSON\.$/],
  ["validate", "null", 400, /AdmissionReview/],
  ["convert", admission(note({})), 400, /ConversionReview/],
  ["validate", { ...admission(), request: {} }, 400, /request\.uid/],
  ["mutate", admission({ kind: "Secret" }), 400, /no Note in request\.object/],
  ["convert", conversion("all"), 400, /request\.objects/],
  ["other", admission(note({})), 404, /no webhook/],
])("a malformed review to %s is refused: %#", async (type, body, code, message) => {
  expect(await post(type, body)).toMatchObject({ code, message: expect.stringMatching(message) });
});

test("a review that is too deep is not admitted, and the server goes on", async () => {
  const review = JSON.stringify(admission(note({ text: "a", id: 7 }))).replace(
    ":7",
    `:${"[".repeat(50_000)}${"]".repeat(50_000)}`,
  );
  const { response } = await post("mutate", review);
  expect(response?.allowed).toBeFalsy();
  expect((await post("validate", admission(note({ text: "a" })))).response.allowed).toBe(true);
});

test("an oversized review is refused before it has all arrived", async () => {
  expect(await post("validate", "{", { "content-length": 8 * 2 ** 20 })).toMatchObject({ code: 413 });
  expect(await post("validate", " ".repeat(8 * 2 ** 20), { "transfer-encoding": "chunked" })).toMatchObject({
    code: 413,
  });
});

test("half of a renewal leaves the old certificate in use, and no certificate is a clear error", async () => {
  writeFileSync(join(folder, "tls.crt"), authority.issue("next").cert);
  await eventually(() => warnings.some((message) => message.includes("stays in use")));
  expect((await post("validate", admission(note({ text: "a" })))).code).toBe(200);
  await expect(serveWebhooks({ ...options, certificateFolder: join(folder, "none") })).rejects.toThrow(
    /need a tls\.crt and its tls\.key in/,
  );
});
