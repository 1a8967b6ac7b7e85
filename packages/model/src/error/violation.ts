/** One thing that an API server refuses in an object: an entry of a Status's `details.causes`. */
export type Violation = {
  /** The path as the server spells it, such as `spec.ports[0].name`. It is `<nil>` or empty where the server names none. */
  readonly field: string;
  /** The server's word for the fault, such as `FieldValueRequired` or `FieldValueInvalid`. */
  readonly reason: string;
  /** For people. The wording may change, and need not be the server's. */
  readonly message: string;
};
