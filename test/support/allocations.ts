/**
 * Replaces what a server picks at random (uids, cluster IPs, node ports) with tokens numbered in order of
 * appearance, so that two servers' answers can be compared. What the caller stated stays as it is.
 */
export function createMasker(stated: unknown = {}) {
  const statedText = JSON.stringify(stated);
  const tokens = new Map<string, string>();
  const tokenFor = (value: string) => {
    if (statedText.includes(value)) return value;
    if (!tokens.has(value)) tokens.set(value, `<${tokens.size}>`);
    return tokens.get(value)!;
  };
  const mask = (value: any, key = ""): any => {
    if (Array.isArray(value)) return value.map((item) => mask(item, key));
    if (typeof value === "object" && value !== null) {
      return Object.fromEntries(
        Object.keys(value)
          .sort()
          .map((name) => [name, mask(value[name], name)]),
      );
    }
    if (/^(?:time|creationTimestamp|deletionTimestamp|resourceVersion)$/.test(key) && value) return `<${key}>`;
    return /^(?:(?:.*-)?uid|clusterIPs?|nodePort|healthCheckNodePort)$/.test(key) && value !== "None"
      ? tokenFor(String(value))
      : value;
  };
  return mask;
}
