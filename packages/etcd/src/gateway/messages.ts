// etcd's messages as its JSON gateway writes them: bytes in base64, 64-bit numbers as strings, zero values left out.
export type Header = { revision?: string };

export type KeyValue = { key: string; value?: string; mod_revision?: string; version?: string };

export type RangeResponse = { header: Header; kvs?: KeyValue[]; more?: boolean; count?: string };

export type TxnResponse = { header: Header; succeeded?: boolean };

export type WatchEvent = { type?: "DELETE"; kv: KeyValue; prev_kv?: KeyValue };

export type WatchResponse = {
  header?: Header;
  created?: boolean;
  canceled?: boolean;
  cancel_reason?: string;
  compact_revision?: string;
  events?: WatchEvent[];
  /** More of the same response follows, maybe of the same revision. */
  fragment?: boolean;
};
