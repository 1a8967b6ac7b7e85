import { test } from "@jest/globals";
import { EDITS, expectServerAnswer } from "../../../test/support/edits.js";
import { createMemoryClient } from "./memory-client.js";

const client = createMemoryClient({ seed: 1 });

test.each(EDITS)("$name", (edit) => expectServerAnswer(client, edit));
