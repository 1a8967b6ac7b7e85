import { type Clock, systemClock } from "../time/clock.js";

/** The time that a client lives in. A test cluster's client has a clock of its own. */
export const clockOf = (client: object): Clock => (client as { clock?: Clock }).clock ?? systemClock;
