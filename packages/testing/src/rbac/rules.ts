import type { PolicyRule } from "@deploywright/operator";

/** One verb on one resource, such as `deployments/scale`, or on one URL. */
export type Permission =
  | { readonly verb: string; readonly group: string; readonly resource: string; readonly name?: string | undefined }
  | { readonly verb: string; readonly url: string };

const has = (listed: readonly string[] = [], wanted: string): boolean =>
  listed.includes("*") || listed.includes(wanted);

export function grants(rule: PolicyRule, permission: Permission): boolean {
  if (!has(rule.verbs, permission.verb)) return false;
  if ("url" in permission) {
    const covers = (url: string): boolean =>
      url === permission.url || (url.endsWith("*") && permission.url.startsWith(url.replace(/\*+$/, "")));
    return (rule.nonResourceURLs ?? []).some(covers);
  }
  const { group, resource, name = "" } = permission;
  const { apiGroups, resources = [], resourceNames = [] } = rule;
  const slash = resource.indexOf("/");
  // `*/status` is a wildcard, and `pods/*` is not.
  const isListed = has(resources, resource) || (slash >= 0 && resources.includes(`*${resource.slice(slash)}`));
  return isListed && has(apiGroups, group) && (resourceNames.length === 0 || resourceNames.includes(name));
}

/** Each thing that a rule grants. A wildcard stays one, so only another wildcard grants it. */
export function permissionsOf(rule: PolicyRule): Permission[] {
  const { verbs, apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [] } = rule;
  const names = resourceNames.length > 0 ? resourceNames : [undefined];
  return verbs.flatMap((verb): Permission[] => [
    ...apiGroups.flatMap((group) =>
      resources.flatMap((resource) => names.map((name) => ({ verb, group, resource, name }))),
    ),
    ...nonResourceURLs.map((url) => ({ verb, url })),
  ]);
}

/** As the server's messages show a rule. */
export function describePermission(permission: Permission): string {
  const fields =
    "url" in permission
      ? { NonResourceURLs: permission.url }
      : { APIGroups: permission.group, Resources: permission.resource, ResourceNames: permission.name };
  const stated = Object.entries({ ...fields, Verbs: permission.verb }).filter(([, value]) => value !== undefined);
  return `{${stated.map(([field, value]) => `${field}:[${JSON.stringify(value)}]`).join(", ")}}`;
}
