import { kindRules, STAGES } from "../../catalog/kind.js";
import { getOwn, setOwn } from "../../object/json.js";
import type { StringMap } from "../../object/object.js";
import { decodedLength, encodeBase64 } from "../../schema/base64.js";
import { typeRules } from "../../schema/schema.js";
import { type DataHolder, keepImmutableData, validateKeys, validateSize } from "../config-map/kind.js";

type Secret = DataHolder & { type?: string; stringData?: StringMap };

const TOKEN_TYPE = "kubernetes.io/service-account-token";
const TOKEN_KEYS = ["token", "ca.crt", "namespace"];
const TOKEN_UID = "kubernetes.io/service-account.uid";

const REQUIRED_KEYS: Readonly<Record<string, readonly string[]>> = {
  "kubernetes.io/tls": ["tls.crt", "tls.key"],
  "kubernetes.io/dockerconfigjson": [".dockerconfigjson"],
  "kubernetes.io/dockercfg": [".dockercfg"],
  "kubernetes.io/ssh-auth": ["ssh-privatekey"],
};

export const secret = kindRules<Secret>({
  apiVersion: "v1",
  kind: "Secret",
  stage: STAGES.configuration,
  confidential: true,
  storedAs: { stringData: "data" },
  types: {
    Secret: typeRules<Secret>({
      beforeDefaults(object) {
        if (!object.stringData) return;
        object.data = { ...object.data };
        for (const [key, text] of Object.entries(object.stringData)) setOwn(object.data, key, encodeBase64(text));
        delete object.stringData;
      },
      defaults: { type: "Opaque" },
    }),
  },

  carryOver(next, live) {
    if (next.type !== TOKEN_TYPE) return;
    for (const key of TOKEN_KEYS) if (live.data?.[key] !== undefined) (next.data ??= {})[key] ??= live.data[key];
    const uid = live.metadata.annotations?.[TOKEN_UID];
    if (uid !== undefined) (next.metadata.annotations ??= {})[TOKEN_UID] ??= uid;
  },

  validate({ data, type = "" }, check) {
    validateSize(validateKeys(data, decodedLength, check.at("data")), check);
    for (const key of getOwn(REQUIRED_KEYS, type) ?? []) {
      if (getOwn(data, key) === undefined) check.at("data", key).missing(`is required for the type ${type}`);
    }
  },

  validateUpdate(next, current, check) {
    if (next.type !== current.type) check.at("type").immutable();
    keepImmutableData(next, current, check);
  },
});
