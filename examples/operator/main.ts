import { bucketsAt } from "./buckets.js";
import { databaseOperator } from "./operator.js";

void databaseOperator(bucketsAt(process.env.BUCKETS_URL)).main();
