/** The annotations that OpenShift's controllers and `oc` read and write. */
export const DEPLOYMENT_ANNOTATIONS = {
  configName: "openshift.io/deployment-config.name",
  version: "openshift.io/deployment-config.latest-version",
  encodedConfig: "openshift.io/encoded-deployment-config",
  deploymentName: "openshift.io/deployment.name",
  phase: "openshift.io/deployment.phase",
  statusReason: "openshift.io/deployment.status-reason",
  cancelled: "openshift.io/deployment.cancelled",
  replicas: "openshift.io/deployment.replicas",
  desiredReplicas: "kubectl.kubernetes.io/desired-replicas",
  deployerPodName: "openshift.io/deployer-pod.name",
  ignoreDeployerPod: "deploy.openshift.io/deployer-pod.ignore",
} as const;

/** The labels that OpenShift's controllers and `oc` select by. */
export const DEPLOYMENT_LABELS = {
  /** On a deployment: its config. */
  configName: "openshift.io/deployment-config.name",
  /** On an application pod: its config. */
  podConfig: "deploymentconfig",
  /** On an application pod: its deployment. */
  podDeployment: "deployment",
  /** On a deployer or hook pod: the deployment that it works for. */
  deployerPodFor: "openshift.io/deployer-pod-for.name",
  /** On a hook pod: `hook-pre`, `hook-mid` or `hook-post`. */
  deployerPodType: "openshift.io/deployer-pod.type",
} as const;
