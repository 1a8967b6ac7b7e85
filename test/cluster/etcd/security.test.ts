import { createAuthority } from "../../../packages/testing/src/sandbox/certificates.js";
import { eventually } from "../../support/eventually.js";
import { CONFIG_MAPS, configMap, connect, endpoints, etcd, follow, refTo, startForThisFile } from "./setup.js";

const authority = createAuthority();
const tls = { ca: authority.ca, ...authority.issue() };
const auth = { username: "app", password: "hunter2" };

startForThisFile({ tls: { ca: authority.ca, ...authority.issue() }, flags: ["--bcrypt-cost=4"] });

describe("TLS", () => {
  test("a client certificate gets in, with or without credentials that etcd does not ask for yet", async () => {
    expect(await connect({ endpoints, tls }).create(configMap("a"))).toMatchObject({ kind: "ConfigMap" });
    expect(await connect({ endpoints, tls, auth }).create(configMap("a"))).toMatchObject({ kind: "ConfigMap" });
  });

  test.each([
    ["no client certificate", { ca: authority.ca }],
    ["an authority that does not vouch for the server", { ...tls, ca: createAuthority().ca }],
  ])("with %s, a write fails and says why", async (_, wrong) => {
    await expect(connect({ endpoints, tls: wrong }).create(configMap("a"))).rejects.toMatchObject({
      reason: "ServiceUnavailable",
      message: expect.stringMatching(/certificate/i),
    });
  });
});

describe("credentials", () => {
  beforeAll(async () => {
    const commands = [
      "user add root:root",
      "user grant-role root root",
      "user add app:hunter2",
      "role add app",
      "role grant-permission app --prefix readwrite /app/",
      "user grant-role app app",
      "auth enable",
    ];
    for (const command of commands) await etcd.etcdctl(command.split(" "));
  });

  test("a user works within its prefix, and logs in again when its token is void", async () => {
    const client = connect({ endpoints, tls, auth, prefix: "/app" });
    const { metadata } = await client.create(configMap("a"));
    await etcd.etcdctl(["--user=root:root", "user", "passwd", "app", "--interactive=false"], { input: "hunter2\n" });
    await client.create(configMap("b"));
    await etcd.etcdctl(["--user=root:root", "user", "passwd", "app", "--interactive=false"], { input: "hunter2\n" });
    const followed = follow(client, metadata.resourceVersion!);
    await eventually(() => followed.events.length > 0 || followed.failure !== undefined);
    expect(followed).toEqual({ events: ["ADDED b"] });
  });

  test.each([
    ["no credentials", { auth: undefined }, "Forbidden", "`auth`"],
    ["a wrong password", { auth: { ...auth, password: "hunter3" } }, "Unauthorized", "authentication failed"],
    ["another prefix", { prefix: "/other" }, "Forbidden", "permission denied"],
    [
      "a certificate with a common name",
      { tls: { ...tls, ...authority.issue("app") } },
      "Unauthorized",
      "without a common name",
    ],
  ])("%s is refused with the cause", async (_, change, reason, why) => {
    const client = connect({ endpoints, tls, auth, prefix: "/app", ...change });
    const error = await client.get(refTo("a")).catch((thrown) => thrown);
    expect(error).toMatchObject({ reason, message: expect.stringContaining(why) });
    expect(error.message).not.toContain("hunter");
    const events = client.watch(CONFIG_MAPS, { resourceVersion: "1" })[Symbol.asyncIterator]();
    await expect(events.next()).rejects.toMatchObject({ reason: expect.stringMatching(/Unauthorized|Forbidden/) });
  });
});
