// Each function says why the server would refuse a name, or returns undefined.
const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;
const PORT_NAME = /^(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*$/;
const DATA_KEY = /^(?!\.$|\.\.)[-._a-zA-Z0-9]+$/;
const ENDS = "starting and ending with a letter or digit";

export function dnsLabelProblem(name: string): string | undefined {
  return name.length <= 63 && DNS_LABEL.test(name)
    ? undefined
    : `must be at most 63 lower-case letters, digits or '-', ${ENDS}`;
}

export function dnsSubdomainProblem(name: string): string | undefined {
  return name.length <= 253 && DNS_SUBDOMAIN.test(name)
    ? undefined
    : `must be at most 253 lower-case letters, digits, '-' or '.', ${ENDS}`;
}

/** A DNS label that starts with a letter, as RFC 1035 has it. */
export function identifierProblem(name: string): string | undefined {
  return /^[a-z]/.test(name) ? dnsLabelProblem(name) : "must start with a lower-case letter";
}

export function kindNameProblem(kind: string): string | undefined {
  return identifierProblem(kind.toLowerCase()) && "must be at most 63 letters, digits or '-', starting with a letter";
}

/** The least that any name must satisfy: it has to stay one segment of a URL. */
export function pathSegmentProblem(name: string): string | undefined {
  return name === "." || name === ".." || /[/%]/.test(name)
    ? "must not be '.' or '..', nor contain '/' or '%'"
    : undefined;
}

export function portNameProblem(name: string): string | undefined {
  return name.length <= 15 && PORT_NAME.test(name)
    ? undefined
    : "must be at most 15 lower-case letters, digits or single '-', with at least one letter";
}

/** A port, by number or by name. */
export function portProblem(port: number | string): string | undefined {
  if (typeof port === "number") return port >= 1 && port <= 65535 ? undefined : "must be between 1 and 65535";
  return /^\d+$/.test(port)
    ? "is read as a port name because it is a string. Remove the quotes"
    : portNameProblem(port);
}

/** A key of a ConfigMap or Secret. */
export function dataKeyProblem(key: string): string | undefined {
  return key.length <= 253 && DATA_KEY.test(key)
    ? undefined
    : "must be a key of at most 253 letters, digits, '-', '_' or '.', not starting with '..'";
}

/** The name of a storage or device driver, which may have capitals. */
export function driverNameProblem(name: string): string | undefined {
  return name.length > 63 ? "must be at most 63 characters" : dnsSubdomainProblem(name.toLowerCase());
}

/** A name that says whose it is: `example.com/ingress`. */
export function domainPathProblem(name: string): string | undefined {
  const slash = name.indexOf("/");
  return slash > 0 && slash < name.length - 1 && !dnsSubdomainProblem(name.slice(0, slash))
    ? undefined
    : "must be a domain and a path, such as example.com/name";
}
