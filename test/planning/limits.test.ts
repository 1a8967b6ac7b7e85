import { join } from "node:path";
import { run } from "../support/cluster.js";

test("input past a limit, and cyclic input, is refused within a heap of 256 MB", async () => {
  const script = join(__dirname, "../support/hostile-objects.ts");
  const answers = JSON.parse(await run(process.execPath, ["--max-old-space-size=256", "--import", "tsx", script]));
  const always = (message: RegExp, count = 4) => Array.from({ length: count }, () => expect.stringMatching(message));
  expect(answers).toEqual({
    "a cycle": always(/cyclic/),
    "a cycle in an unknown field": always(/cyclic/),
    "deep nesting": always(/deeper than 200/),
    "one subtree used a billion times": always(/larger than 4 MiB/),
    "one list used over and over": always(/larger than 4 MiB/),
    "a huge text": always(/larger than 4 MiB/),
    "a huge sparse list": always(/larger than 4 MiB/),
    "long text to parse": always(/^.{0,300}(longer than|limit).{0,100}$/, 3),
    "a huge exponent": always(/exponent/, 1),
    "the largest that is real": ["accepted"],
  });
});
