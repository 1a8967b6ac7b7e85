import { HOUR, MILLISECOND, MINUTE, SECOND, wallClock } from "../text/time.js";
import { type Budget, spend } from "../value/cost.js";
import { duration, fail, type Scalar, timestamp, type Timestamp } from "../value/value.js";
import type { Library } from "./library.js";

type Duration = Scalar<bigint>;

/** Looking up a zone by its name is slow. */
const ZONE_COST = 200;

/** Minutes ahead of UTC at that time, in a zone such as `+02:00` or `Europe/Oslo`. */
function offsetIn(zone: string, nanos: bigint, budget: Budget): number {
  if (zone === "" || zone === "UTC") return 0;
  const fixed = /^([+-]?)(\d{1,4}):(\d{1,4})$/.exec(zone);
  if (!fixed) spend(budget, ZONE_COST);
  const [, sign, hours = 0, minutes = 0] = fixed ?? /GMT([+-])(\d+):(\d+)/.exec(describeZone(zone, nanos)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

function describeZone(timeZone: string, nanos: bigint): string {
  try {
    const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
    return format.format(wallClock({ nanos, offset: 0 }));
  } catch {
    return fail(`unknown time zone ${timeZone}`);
  }
}

function accessor(name: string, read: (clock: Date) => number): Library {
  return {
    [`timestamp.${name}(): int`]: ({ value }: Timestamp) => BigInt(read(wallClock({ nanos: value, offset: 0 }))),
    [`timestamp.${name}(string): int`]: ({ value }: Timestamp, zone: string, budget: Budget) =>
      BigInt(read(wallClock({ nanos: value, offset: offsetIn(zone, value, budget) }))),
  };
}

export const time = (): Library => ({
  "+(duration, duration): duration": (a: Duration, b: Duration) => duration(a.value + b.value),
  "+(timestamp, duration): timestamp": (a: Timestamp, b: Duration) => timestamp(a.value + b.value, a.offset),
  "+(duration, timestamp): timestamp": (a: Duration, b: Timestamp) => timestamp(a.value + b.value, b.offset),
  "-(duration, duration): duration": (a: Duration, b: Duration) => duration(a.value - b.value),
  "-(timestamp, timestamp): duration": (a: Timestamp, b: Timestamp) => duration(a.value - b.value),
  "-(timestamp, duration): timestamp": (a: Timestamp, b: Duration) => timestamp(a.value - b.value, a.offset),

  "duration.getHours(): int": ({ value }: Duration) => value / HOUR,
  "duration.getMinutes(): int": ({ value }: Duration) => value / MINUTE,
  "duration.getSeconds(): int": ({ value }: Duration) => value / SECOND,
  "duration.getMilliseconds(): int": ({ value }: Duration) => value / MILLISECOND,

  ...accessor("getFullYear", (clock) => clock.getUTCFullYear()),
  ...accessor("getMonth", (clock) => clock.getUTCMonth()),
  ...accessor("getDayOfYear", (clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / 86_400_000),
  ...accessor("getDayOfMonth", (clock) => clock.getUTCDate() - 1),
  ...accessor("getDate", (clock) => clock.getUTCDate()),
  ...accessor("getDayOfWeek", (clock) => clock.getUTCDay()),
  ...accessor("getHours", (clock) => clock.getUTCHours()),
  ...accessor("getMinutes", (clock) => clock.getUTCMinutes()),
  ...accessor("getSeconds", (clock) => clock.getUTCSeconds()),
  ...accessor("getMilliseconds", (clock) => clock.getUTCMilliseconds()),
});
