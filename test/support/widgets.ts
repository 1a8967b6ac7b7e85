import { objectOf } from "./objects.js";

const text = { type: "string" };
const integer = { type: "integer" };
const struct = (properties: object, more = {}) => ({ type: "object", properties, ...more });

/** One field of each shape that the planner treats in a way of its own. */
const FIELDS = {
  size: { ...integer, default: 1 },
  colour: text,
  days: { ...integer, nullable: true },
  notes: { type: "object", additionalProperties: text },
  values: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  tls: struct({ secret: text, port: { ...integer, default: 443 } }),
  login: struct({ user: text, realm: text }, { required: ["user"] }),
  source: struct({ name: text, key: text, mode: { ...text, default: "read" } }, { "x-kubernetes-map-type": "atomic" }),
  tags: { type: "array", items: text, "x-kubernetes-list-type": "set" },
  rules: { type: "array", items: struct({ path: text, weight: { ...integer, default: 100 } }) },
  ports: {
    type: "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["port", "protocol"],
    items: struct({ port: integer, protocol: { ...text, default: "TCP" }, name: text }, { required: ["port"] }),
  },
};

/** The CRD of the kind Widget, with more fields in its spec. */
export function widgetsWith(fields: object = {}): any {
  const schema = { openAPIV3Schema: struct({ spec: struct({ ...FIELDS, ...fields }) }) };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { plural: "widgets", kind: "Widget" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  };
}

export const WIDGETS = widgetsWith();

export const widgetOf = (name: string, spec: object) => objectOf("example.com/v1", "Widget", name, { spec });
