// Generated from the kinds' folders by `pnpm generate`. Do not edit.
import { SPELLING as customResourceDefinition } from "./custom-resource-definition/spelling.js";
import { SPELLING as device } from "./device/spelling.js";
import { SPELLING as limitRange } from "./limit-range/spelling.js";
import { SPELLING as networkPolicy } from "./network-policy/spelling.js";

export const SPELLING_TABLES = [
  customResourceDefinition,
  device,
  limitRange,
  networkPolicy,
];
