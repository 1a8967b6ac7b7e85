import { refOf } from "deploywright";
import { drawsOf, pick } from "../generator/pod-template.js";
import { converge, editAs, spyOn } from "../laws.js";
import { appOf, deploymentOf, freshName, namesOf, podOf } from "../objects.js";

const OURS = ["A", "B", "C", "D"];

/**
 * Laws 4 and 5. We declare random variables, labels and sidecars. Someone else adds their own, scales, and
 * tampers with ours, before our read or between it and our write.
 */
export async function expectGoodNeighbour(store, seed: number): Promise<void> {
  const draw = drawsOf(seed);
  const name = freshName();
  const theirs = { env: [] as string[], labels: {}, containers: [] as string[], replicas: 1 };
  await converge(store, deploymentOf(name));

  for (let step = 0; step < 8; step++) {
    const declared = OURS.filter((key) => draw(`${step} has ${key}`) < 0.6).sort(
      (a, b) => draw(`${step} ${a}`) - draw(`${step} ${b}`),
    );
    const sidecars = declared.slice(0, 2).map((key) => ({ name: key.toLowerCase(), image: `side:${step % 2}` }));
    const env = declared.map((key) => ({ name: key, value: pick(draw, `${step} value ${key}`, ["1", "2"]) }));
    const labels = Object.fromEntries(declared.map((key) => [key, "ours"]));
    const desired = deploymentOf(name, { container: { env, image: `web:${step}` }, metadata: { labels } });
    podOf(desired).containers.push(...sidecars);

    const mark = `their-${step}`;
    const insert = (list, item) => list.splice(Math.floor(draw(`${step} at`) * (list.length + 1)), 0, item);
    const action = pick(draw, `${step} action`, ["env", "label", "container", "scale", "tamper"]);
    let hasActed = false;
    const act = async () => {
      if (hasActed) return;
      hasActed = true;
      await editAs(store, "neighbour", desired, (live) => {
        if (action === "env") insert((appOf(live).env ??= []), { name: mark });
        if (action === "label") live.metadata.labels = { ...live.metadata.labels, [mark]: "x" };
        if (action === "container") insert(podOf(live).containers, { name: mark, image: "x:1" });
        if (action === "scale") live.spec.replicas = step % 3;
        if (action === "tamper") appOf(live).image = "bad:1";
      });
    };
    if (action === "env") theirs.env.push(mark);
    if (action === "label") theirs.labels[mark] = "x";
    if (action === "container") theirs.containers.push(mark);
    if (action === "scale") theirs.replicas = step % 3;

    const client = spyOn(store, { hidesManagedFields: seed % 2 === 0 });
    if (draw(`${step} races`) < 0.5) await act();
    await converge(
      { ...client, update: (object, options) => act().then(() => client.update(object, options)) },
      desired,
    );

    const live = await store.get(refOf(desired));
    const isTheirs = (item: string) => item.startsWith("their-");
    const [envNames, containers] = [namesOf(appOf(live).env), namesOf(podOf(live).containers)];
    expect((appOf(live).env ?? []).filter((item) => !isTheirs(item.name))).toEqual(env);
    expect(containers.filter((item) => !isTheirs(item))).toEqual(["app", ...namesOf(sidecars)]);
    expect([envNames.filter(isTheirs).sort(), containers.filter(isTheirs).sort()]).toEqual([
      theirs.env,
      theirs.containers,
    ]);
    expect([live.metadata.labels ?? {}, live.spec.replicas, appOf(live).image]).toEqual([
      { ...labels, ...theirs.labels },
      theirs.replicas,
      `web:${step}`,
    ]);
  }
}
