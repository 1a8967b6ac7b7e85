// With no arguments, a tour on a cluster in memory. With some, the `deploywright` command, but for one rule below.
import { connectByKubeConfig, main } from "@deploywright/cli";

if (process.argv.length === 2) void import("./tour.js").then(({ tour }) => tour(process.stdout, process.env));
else {
  void main(async (flags, options) => {
    // Trying a demo must not touch the cluster that you happen to be logged in to.
    if (!flags.kubeconfig) throw new Error("say which cluster with --kubeconfig FILE. The demo reads no default one.");
    return connectByKubeConfig(flags, options);
  });
}
