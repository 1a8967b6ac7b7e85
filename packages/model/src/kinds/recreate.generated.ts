// Generated from the kinds' folders by `pnpm generate`. Do not edit.
import { RECREATE as service } from "./service/recreate.js";
import { RECREATE as statefulSet } from "./stateful-set/recreate.js";

export const RECREATE_TABLES = [
  service,
  statefulSet,
];
