import { randomInt } from "node:crypto";
import { accessSync, constants, statSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, resolve } from "node:path";
import { DeploywrightError } from "@deploywright/model";

const HOW_TO_INSTALL =
  "To get etcd, kube-apiserver and kube-controller-manager, run `micromamba create -p ./kube -c conda-forge kubernetes-server etcd` " +
  "and set KUBEBUILDER_ASSETS to ./kube/bin. `setup-envtest use -p path` gives the first two.";

/** The file of a program: in `binDir` if that is given, else in KUBEBUILDER_ASSETS or on the PATH. */
export function findProgram(name: string, binDir?: string): string {
  const { KUBEBUILDER_ASSETS, PATH = "" } = process.env;
  const folders = binDir === undefined ? [KUBEBUILDER_ASSETS, ...PATH.split(delimiter)] : [binDir];
  const file = folders.flatMap((folder) => (folder ? [resolve(folder, name)] : [])).find(isExecutable);
  if (file) return file;
  const where = binDir === undefined ? "KUBEBUILDER_ASSETS or on the PATH" : `binDir (${binDir})`;
  throw new DeploywrightError("NotFound", `${name} is not in ${where}. ${HOW_TO_INSTALL}`, { retryable: false });
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Free loopback ports, below the range of outgoing connections, which could take one while its program is down. */
export async function freePorts(count: number): Promise<number[]> {
  const ports = new Set<number>();
  while (ports.size < count) {
    const port = randomInt(12_000, 32_000);
    if (await isFree(port)) ports.add(port);
  }
  return [...ports];
}

function isFree(port: number): Promise<boolean> {
  return new Promise((answer, fail) => {
    const server = createServer();
    server.on("error", (error: NodeJS.ErrnoException) => (error.code === "EADDRINUSE" ? answer(false) : fail(error)));
    server.listen(port, "127.0.0.1", () => server.close(() => answer(true)));
  });
}
