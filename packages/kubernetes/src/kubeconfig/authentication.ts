import { createPrivateKey, X509Certificate } from "node:crypto";

/** What proves who is asking. */
export type Identity = { authorization?: string | undefined; cert?: Buffer; key?: Buffer };

/** Where identities come from. `forget` is told of one that the server refused. */
export type IdentitySource = {
  current(signal?: AbortSignal): Identity | Promise<Identity>;
  forget?(refused: Identity): void;
};

/** Text as Node sends it in a header, which is byte by byte; undefined if no header can hold it. */
export function headerValue(text: string): string | undefined {
  return /[^\P{Cc}\t]/u.test(text) ? undefined : Buffer.from(text).toString("latin1");
}

/** Which half of a client certificate is unusable, and why. OpenSSL's own errors name neither. */
export function keyPairProblem(cert: Buffer, key: Buffer): { half: "cert" | "key"; problem: string } | undefined {
  let certificate: X509Certificate | undefined;
  try {
    if (cert.includes("-----BEGIN")) certificate = new X509Certificate(cert);
    if (certificate?.checkPrivateKey(createPrivateKey({ key, passphrase: "" }))) return undefined;
    if (certificate) return { half: "key", problem: "is not the key of the client certificate" };
  } catch {
    if (certificate) return { half: "key", problem: "holds no unencrypted PEM private key" };
  }
  return { half: "cert", problem: "holds no PEM certificate" };
}
