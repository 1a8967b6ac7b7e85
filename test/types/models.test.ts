// What users write must compile without a cast. `pnpm typecheck` reads this folder, tests included.
import { expect, test } from "@jest/globals";
import type { KubernetesObject, V1Condition, V1ConfigMap } from "@kubernetes/client-node" with {
  "resolution-mode": "import",
};
import { plan, refOf, unwrap } from "deploywright";
import { createController, setStatus } from "deploywright/runtime";
import { createTestCluster } from "deploywright/testing";

interface BlogStatus {
  title?: string;
  conditions?: V1Condition[];
}
interface Blog extends KubernetesObject {
  spec: { title: string };
  status?: BlogStatus;
}

const metadata = { namespace: "default", name: "home" };
const blogs = { apiVersion: "example.com/v1", kind: "Blog" };

test("a model has a ref, and a literal can be the live object", () => {
  const model: V1ConfigMap = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { a: "new" } };
  expect(refOf(model)).toEqual({ apiVersion: "v1", kind: "ConfigMap", ...metadata });

  const { changes } = unwrap(plan(model, { apiVersion: "v1", kind: "ConfigMap", metadata, data: { a: "old" } }));
  expect(changes).toEqual([{ path: "data.a", before: "old", after: "new" }]);
});

test("the ref of a model without metadata is refused by the client", async () => {
  const cluster = createTestCluster();
  await expect(cluster.admin.get(refOf({ apiVersion: "v1", kind: "ConfigMap" }))).rejects.toThrow(/name/);
  await cluster.close();
});

test("a controller takes a kind and a status that are declared as interfaces", async () => {
  const cluster = createTestCluster({ objects: [{ ...blogs, metadata, spec: { title: "Hello" } }] });
  const ready: V1Condition = {
    type: "Ready",
    status: "True",
    reason: "Up",
    message: "",
    lastTransitionTime: new Date(0),
  };
  cluster.run(
    createController<Blog>({
      client: cluster.client,
      name: "blogs",
      for: blogs,
      async reconcile(blog, { client }) {
        const status: BlogStatus = { title: `${blog.metadata.name}: ${blog.spec.title}`, conditions: [ready] };
        await setStatus(client, blog, status);
      },
    }),
  );
  await cluster.settle();

  const stored = await cluster.admin.get<Blog>({ ...blogs, ...metadata });
  expect(stored?.status).toMatchObject({ title: "home: Hello", conditions: [{ type: "Ready", status: "True" }] });
  await cluster.close();
});
