// What the process and its manifests must agree on. The values are controller-runtime's.
export const METRICS_PORT = 8080;
export const PROBE_PORT = 8081;
export const WEBHOOK_PORT = 9443;
export const CERTIFICATE_FOLDER = "/tmp/k8s-webhook-server/serving-certs";
