import { expect, test } from "@jest/globals";
import { tour } from "./tour.js";

test("the tour shows each thing that it promises, and no Secret's value", async () => {
  let written = "";
  await tour({ write: (text) => (written += text) }, {});
  expect(written.split("\n\n")).toEqual(
    [
      /Deployment shop\/web: create[^]*Every object is ready/,
      /Deployment shop\/web: no changes[^]* 0 writes/,
      /- image: shop\/web:1.0\n +\+ image: shop\/web:1.1/,
      /web:1.2[^]*replicas: 3/,
      /Secret shop\/database: update[^]*update \(rolls the pods\)/,
      /spec.selector cannot change.*--recreate[^]*Nothing was pruned/,
      /Service shop\/web: delete/,
      /Gave up waiting after 60 s.*ImagePullBackOff/,
      /warning: .*shop\/web:typo/,
      /back to the template of revision 4[^]*successfully rolled out/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(written).not.toMatch(/(first|second)-password|Zmlyc3Qt|c2Vjb25k/);
});
