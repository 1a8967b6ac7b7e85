import { COMMANDS } from "./commands/commands.js";
import { EXIT, type Host } from "./commands/session.js";
import { parseCommandLine } from "./flags/parse.js";
import { errorsOf } from "./output/wording.js";

/** Runs a command line, and gives its exit code. It never rejects. */
export async function run(args: readonly string[], host: Host): Promise<number> {
  const { terminal, signal } = host;
  try {
    const parsed = parseCommandLine(args, COMMANDS);
    if ("help" in parsed) {
      terminal.print(parsed.help);
      return EXIT.ok;
    }
    return await parsed.command.run(host, parsed.flags, parsed.operands);
  } catch (error) {
    if (signal?.aborted) terminal.error("interrupted. Run the same command again to finish.");
    else for (const message of errorsOf(error)) terminal.error(message);
    return EXIT.failed;
  } finally {
    terminal.showStatus([]);
  }
}
