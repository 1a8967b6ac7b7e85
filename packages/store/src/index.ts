export type { Backend, Change, ChangeBatch, Entry, Range, RangeResult, Transaction } from "./backend/backend.js";
