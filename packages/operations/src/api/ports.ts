export type { Logger } from "../port/logger.js";
export type {
  Client, DeleteOptions, Deleter, FullClient, GetOptions, Lister, ListOptions, Page, Ports, Propagation, StatusWriter, TypedPorts, Watcher, WatchEvent, WatchOptions, WriteOptions,
} from "../port/ports.js";
export type { Clock } from "../time/clock.js";
