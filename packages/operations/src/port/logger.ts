/** The part of a pino logger that the library calls. */
export interface Logger {
  /** Detail for finding a fault. */
  debug(fields: object, message: string): void;
  /** Ordinary work, such as a write. */
  info(fields: object, message: string): void;
  /** Something to look at, which did not stop the work. */
  warn(fields: object, message: string): void;
  /** A failure. */
  error(fields: object, message: string): void;
}

const ignore = (): void => {};

export const silentLogger: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
