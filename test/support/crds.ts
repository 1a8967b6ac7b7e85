export const GROUP = "catalog.example.com";

/** A namespaced CRD with one version, whose `spec` has this schema. */
export function crdOf(kind: string, spec: object, version: object = {}): any {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: "object", properties: { spec } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema }, ...version }],
    },
  };
}

export function resourceOf(kind: string, spec: unknown, name = "a"): any {
  return { apiVersion: `${GROUP}/v1`, kind, metadata: { namespace: "default", name }, spec };
}

export const objectOf = (properties: object, more: object = {}) => ({ type: "object", properties, ...more });
