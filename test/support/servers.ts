// Control planes of other versions and with other gates, which can hold anyone's objects and call nobody.
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from "deploywright/testing";
import { findProgram } from "../../packages/testing/src/control-plane/programs.js";

/** A stored webhook or policy is never run, and an APIService is looked for at its Service's endpoints, which are none. */
const INERT = [
  "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ValidatingAdmissionPolicy",
  "--enable-aggregator-routing=true",
];

const start = ({ apiServerFlags = [], ...options }: ControlPlaneOptions) =>
  startControlPlane({ ...options, apiServerFlags: [...INERT, ...apiServerFlags] });

async function startOld(options: ControlPlaneOptions): Promise<ControlPlane> {
  const { KUBE_OLD_BIN } = process.env;
  if (!KUBE_OLD_BIN) throw new Error("Set KUBE_OLD_BIN to a folder that holds kube-apiserver 1.29.");
  const binDir = mkdtempSync(join(tmpdir(), "deploywright-old-"));
  symlinkSync(findProgram("kube-apiserver", KUBE_OLD_BIN), join(binDir, "kube-apiserver"));
  symlinkSync(findProgram("etcd"), join(binDir, "etcd"));
  return start({ ...options, binDir }).finally(() => rmSync(binDir, { recursive: true }));
}

export const SERVERS = {
  "1.34": (options: ControlPlaneOptions = {}) => start(options),
  "1.34 with every beta and alpha gate": (options: ControlPlaneOptions = {}) =>
    start({
      ...options,
      apiServerFlags: ["--feature-gates=AllAlpha=true,AllBeta=true", "--runtime-config=api/all=true"],
    }),
  "1.29": (options: ControlPlaneOptions = {}) => startOld(options),
};
