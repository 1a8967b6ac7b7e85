// The `deploywright/yaml` entry point.
export { formatManifests } from "./manifests/format.js";
export { parseManifests } from "./manifests/parse.js";
