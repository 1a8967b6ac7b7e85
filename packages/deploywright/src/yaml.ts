// The `deploywright/yaml` entry point.
export { formatManifests, parseManifests } from "@deploywright/yaml";
