import type { KubeObject } from "@deploywright/model";

type Names = { kind: string; plural: string; singular: string; shortNames: string[]; categories?: string[] };

function definition(group: string, names: Names, version: object): KubeObject {
  // Checking and defaulting are the controllers' work, which can say far more of what is wrong than a schema.
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${names.plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names,
      versions: [{ name: "v1", served: true, storage: true, schema, ...version }],
    },
  };
}

const column = (name: string, type: string, jsonPath: string) => ({ name, type, jsonPath });

/** The CRDs that let plain Kubernetes store DeploymentConfigs and ImageStreams. Never install them on OpenShift. */
export const deploymentConfigCrds: readonly KubeObject[] = /* @__PURE__ */ (() => [
  definition(
    "apps.openshift.io",
    {
      kind: "DeploymentConfig",
      plural: "deploymentconfigs",
      singular: "deploymentconfig",
      shortNames: ["dc"],
      categories: ["all"],
    },
    {
      subresources: {
        status: {},
        scale: {
          specReplicasPath: ".spec.replicas",
          statusReplicasPath: ".status.replicas",
          labelSelectorPath: ".status.selector",
        },
      },
      additionalPrinterColumns: [
        column("Revision", "integer", ".status.latestVersion"),
        column("Desired", "integer", ".spec.replicas"),
        column("Current", "integer", ".status.updatedReplicas"),
        column("Progress", "string", '.status.conditions[?(@.type=="Progressing")].reason'),
        column("Age", "date", ".metadata.creationTimestamp"),
      ],
    },
  ),
  definition(
    "image.openshift.io",
    { kind: "ImageStream", plural: "imagestreams", singular: "imagestream", shortNames: ["is"] },
    { subresources: { status: {} } },
  ),
])();
