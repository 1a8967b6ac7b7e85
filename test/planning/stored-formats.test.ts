// Objects as the first release wrote them. Never regenerate the fixture: every later release must read it.
import { join } from "node:path";
import { plan, unwrap } from "deploywright";
import { readJsonLines } from "../support/vectors.js";

describe.each(readJsonLines(join(__dirname, "../fixtures/records-v1.jsonl")))(
  "$name",
  ({ desired, reduced, live, options, removed }) => {
    test("needs no write, and its pods do not roll", () => {
      expect(unwrap(plan(desired, live, options)).action).toBe("none");
    });

    // The objects have no managedFields, so only the record's digests can allow a removal.
    test("loses what is no longer declared", () => {
      const { changes } = unwrap(plan(reduced, live, options));
      expect(changes.map(({ path }) => path).sort()).toEqual(removed);
    });
  },
);
