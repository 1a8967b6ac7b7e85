// Run in a child process with a small heap. Prints why each input was refused.
import { isLeft, parseFieldSelector, parseLabelSelector, parseQuantity, plan } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { deploymentOf, objectOf } from "./objects.js";

const widget = (spec) => objectOf("example.com/v1", "Widget", "a", { spec });
const nested = (depth: number, wrap: (inner: unknown) => unknown) => Array.from({ length: depth }).reduce(wrap, "x");
const cyclic: any = {};
cyclic.self = cyclic;
const manyOf = (count: number, item: unknown) => Array.from({ length: count }, () => item);

const objects = {
  "a cycle": widget(cyclic),
  "a cycle in an unknown field": deploymentOf("web", { container: { extra: cyclic } }),
  "deep nesting": widget(nested(100_000, (inner) => [inner])),
  "one subtree used a billion times": widget(nested(30, (inner) => [inner, inner])),
  "one list used over and over": deploymentOf("web", {
    pod: { containers: manyOf(10_000, { name: "a", env: manyOf(10_000, {}) }) },
  }),
  "a huge text": objectOf("v1", "Secret", "a", { stringData: { a: "x".repeat(50_000_000) } }),
  "a huge sparse list": widget({ list: Object.assign([], { length: 2 ** 32 - 1 }) }),
};

async function main() {
  const messageOf = (result) => (isLeft(result) ? (result.left as Error).message : "accepted");
  const answers: Record<string, string[]> = {};
  for (const [name, object] of Object.entries(objects)) {
    const small = { apiVersion: object.apiVersion, kind: object.kind, metadata: object.metadata };
    const stored = await createMemoryClient()
      .create(object)
      .then(
        () => "accepted",
        (error) => error.message,
      );
    answers[name] = [
      messageOf(plan(object, undefined)),
      messageOf(plan(small, object)),
      messageOf(plan(object, object)),
      stored,
    ];
  }
  answers["long text to parse"] = [parseLabelSelector, parseFieldSelector, parseQuantity].map((parse) =>
    messageOf(parse("1".repeat(50_000_000))),
  );
  answers["a huge exponent"] = [messageOf(parseQuantity("1e2000000000"))];

  const largest = (value) =>
    objectOf("v1", "ConfigMap", "a", {
      data: Object.fromEntries(Array.from({ length: 100_000 }, (_, i) => [`key-${i}`, value])),
    });
  answers["the largest that is real"] = [messageOf(plan(largest("new"), largest("old")))];
  console.log(JSON.stringify(answers));
}

void main();
