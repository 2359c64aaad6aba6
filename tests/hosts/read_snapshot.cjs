// Usage: node read_snapshot.cjs SNAPSHOT EXPECTED.json; see write_leaky_snapshot.py.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { getFullHeapFromFile } = require("@memlab/heap-analysis");

const [file, expectations] = process.argv.slice(2);
const expected = JSON.parse(fs.readFileSync(expectations, "utf8"));
const sum = (nodes) => nodes.reduce((bytes, node) => bytes + node.self_size, 0);

getFullHeapFromFile(file).then((heap) => {
  const nodes = [];
  heap.nodes.forEach((node) => void nodes.push(node));
  const named = (name) => nodes.filter((node) => node.type === "object" && node.name === name);
  const orders = named("Order");
  const [cache] = named("Cache");

  assert.equal(sum(nodes), expected.bytes);
  assert.deepEqual([orders.length, sum(orders)], expected.orders.slice(0, 2));
  assert.equal(orders[0].getReferenceNode("note").name, expected.note);
  assert.equal(nodes.filter((node) => node.self_size > 0 && !node.hasPathEdge).length, 0);

  // The retainer path and the retained size are memlab's own work.
  const path = [];
  for (let node = orders[7]; node.id !== cache.id; node = node.pathEdge.fromNode) {
    path.unshift(node.pathEdge.name_or_index);
  }
  assert.deepEqual(path, ["by_day", "monday", 7]);
  assert.equal(cache.pathEdge.fromNode.name, "(proxy roots)");
  assert.ok(cache.retainedSize > 100 * 1000 && cache.retainedSize < 100 * 2000);
  console.log(`memlab read ${nodes.length} nodes; Cache retains ${cache.retainedSize} bytes`);
});
