// What the facade and the example may use.
export { EXIT } from "./commands/session.js";
export type { Connection, Host } from "./commands/session.js";
export { connectByKubeConfig } from "./connect.js";
export { main } from "./main.js";
export { type Color, type Stream, Terminal } from "./output/terminal.js";
export { run } from "./run.js";
