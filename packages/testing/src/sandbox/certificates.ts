import { generateKeyPairSync, type KeyObject, type KeyPairKeyObjectResult, randomBytes, sign } from "node:crypto";

// Node reads certificates but cannot write them, openssl may be absent, and libraries that can are hundreds of kB.
// This is the DER that they take.
function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const size = body.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const hex = (text: string): Buffer => Buffer.from(text, "hex");
const sequence = (...parts: Buffer[]): Buffer => der(0x30, ...parts);
const oid = (encoded: string): Buffer => der(0x06, hex(encoded));
const time = (ms: number): Buffer => der(0x17, Buffer.from(new Date(ms).toISOString().replace(/^20|[-:T]|\.\d+/g, "")));
const attribute = (type: string, value: string): Buffer =>
  der(0x31, sequence(oid(type), der(0x0c, Buffer.from(value))));
const extension = (type: string, value: Buffer): Buffer => sequence(oid(type), der(0x04, value));

const DAY_MS = 86_400_000;
const ECDSA_WITH_SHA256 = sequence(oid("2a8648ce3d040302"));
const IS_AUTHORITY = extension("551d13", sequence(der(0x01, hex("ff"))));
const FOR_LOOPBACK = extension("551d11", sequence(der(0x87, hex("7f000001")), der(0x82, Buffer.from("localhost"))));

function nameOf(commonName?: string, group?: string): Buffer {
  return sequence(
    ...(group ? [attribute("55040a", group)] : []),
    ...(commonName ? [attribute("550403", commonName)] : []),
  );
}

function certificate(subject: Buffer, key: KeyObject, issuer: Buffer, issuerKey: KeyObject, purpose: Buffer): string {
  const body = sequence(
    der(0xa0, der(0x02, hex("02"))),
    der(0x02, hex("01"), randomBytes(8)),
    ECDSA_WITH_SHA256,
    issuer,
    sequence(time(Date.now() - DAY_MS), time(Date.now() + 365 * DAY_MS)),
    subject,
    key.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(purpose)),
  );
  const signed = sequence(body, ECDSA_WITH_SHA256, der(0x03, hex("00"), sign("sha256", body, issuerKey)));
  return `-----BEGIN CERTIFICATE-----\n${signed.toString("base64").replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;
}

const newKeys = (): KeyPairKeyObjectResult => generateKeyPairSync("ec", { namedCurve: "P-256" });

/** A certificate authority. What it issues serves a loopback server or a client; all of it is PEM text. */
export type Authority = {
  readonly ca: string;
  /** Kubernetes reads the common name as the user, and the organisation as the group. */
  issue(commonName?: string, group?: string): { cert: string; key: string };
};

export function createAuthority(): Authority {
  const keys = newKeys();
  const name = nameOf(`test authority ${randomBytes(4).toString("hex")}`);
  return {
    ca: certificate(name, keys.publicKey, name, keys.privateKey, IS_AUTHORITY),
    issue(commonName, group = "tests") {
      const { publicKey, privateKey } = newKeys();
      return {
        cert: certificate(nameOf(commonName, group), publicKey, name, keys.privateKey, FOR_LOOPBACK),
        key: privateKey.export({ type: "pkcs8", format: "pem" }) as string,
      };
    },
  };
}
