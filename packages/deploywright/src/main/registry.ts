export { type Collection, type CollectionQuery, createRegistry, type Registry } from "@deploywright/openshift";
