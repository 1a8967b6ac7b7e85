// The grammar of an image reference. The server defaults by it, and gives up on a name that does not parse.
const HOST = /^(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*|\[[a-f0-9:]+\])(?::\d+)?$/i;
const PATH_COMPONENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const DIGEST = /^(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})$/;
const IMAGE_ID = /^[a-f0-9]{64}$/;
const LONGEST_REPOSITORY = 255;

/** Always for the tag `latest`, or for neither tag nor digest. Otherwise, unparsable names included, IfNotPresent. */
export function pullPolicyFor(image = ""): string {
  const at = image.indexOf("@");
  const named = at < 0 ? image : image.slice(0, at);
  const colon = named.lastIndexOf(":");
  const hasTag = colon > named.lastIndexOf("/");
  if (hasTag ? !named.endsWith(":latest") : at >= 0) return "IfNotPresent";
  const parses = isName(hasTag ? named.slice(0, colon) : named) && (at < 0 || DIGEST.test(image.slice(at + 1)));
  return parses && !IMAGE_ID.test(image) ? "Always" : "IfNotPresent";
}

function isName(name: string): boolean {
  const [first = "", ...rest] = name.split("/");
  const namesHost = rest.length > 0 && (first === "localhost" || /[.:A-Z]/.test(first)) && HOST.test(first);
  const components = namesHost ? rest : rest.length > 0 ? [first, ...rest] : ["library", first];
  return components.join("/").length <= LONGEST_REPOSITORY && components.every((part) => PATH_COMPONENT.test(part));
}
