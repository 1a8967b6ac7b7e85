// One of several processes that add to the same counter.
import { createEtcdClient } from "deploywright/etcd";

async function increment(endpoints: string, prefix: string, times: number): Promise<void> {
  const client = createEtcdClient({ endpoints, prefix });
  for (let done = 0; done < times;) {
    const counter: any = await client.get({ apiVersion: "v1", kind: "ConfigMap", namespace: "ns", name: "counter" });
    await client.update({ ...counter, data: { count: String(Number(counter.data.count) + 1) } }).then(
      () => done++,
      (error) => (error.reason === "Conflict" ? undefined : Promise.reject(error)),
    );
  }
  await client.close();
}

void increment(process.argv[2]!, process.argv[3]!, Number(process.argv[4]));
