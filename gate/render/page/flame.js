// A differential flame graph: callers above callees, each as wide as its time on one side, and
// coloured by what it gained or lost.

/**
 * @typedef {{functions: string[], base: number, head: number}} StackChange
 * @typedef {{name: string, base: number, head: number, children: Map<string, FlameNode>}} FlameNode
 */

/** @param {StackChange[]} stacks */
function flameTree(stacks) {
  /** @type {(name: string) => FlameNode} */
  const fresh = (name) => ({ name, base: 0, head: 0, children: new Map() });
  const root = fresh("one iteration");
  for (const { functions, base, head } of stacks) {
    const path = [root];
    for (const name of functions) {
      const { children } = path[path.length - 1];
      const child = children.get(name) ?? fresh(name);
      children.set(name, child);
      path.push(child);
    }
    for (const node of path) {
      node.base += base;
      node.head += head;
    }
  }
  return root;
}

/** @param {StackChange[]} stacks */
function flameGraph(stacks) {
  const root = flameTree(stacks);
  const graph = html("div", "flame");
  const turn = html("button", "");
  /** @param {number} nanoseconds */
  const time = (nanoseconds) => inThousands(nanoseconds, ["ns", "us", "ms", "s"]);
  /** @type {"base" | "head"} */
  let side = "head";
  let zoomed = root;

  /** @type {(node: FlameNode, whole: number) => HTMLElement} */
  function branch(node, whole) {
    const gain = node.head - node.base;
    const strength = clamp(Math.abs(gain) / (Math.abs(root.head - root.base) || root.head), 0, 1);
    const box = html("button", gain > 0 ? "gained" : "lost", node.name);
    box.title = `${node.name}\n${time(node.base)} → ${time(node.head)}`;
    box.style.setProperty("--strength", `${0.7 * strength}`);
    box.addEventListener("click", () => {
      zoomed = node === zoomed ? root : node;
      draw();
      graph.querySelector("button")?.focus();
    });
    const shown = [...node.children.values()].filter((child) => child[side] > zoomed[side] / 500);
    shown.sort((a, b) => naturalOrder.compare(a.name, b.name));
    const below = html("div", "callees", ...shown.map((child) => branch(child, node[side])));
    const all = html("div", "", box, below);
    all.style.width = `${(100 * node[side]) / whole}%`;
    return all;
  }

  function draw() {
    turn.textContent = `Widths are the ${side}'s`;
    graph.replaceChildren(branch(zoomed, zoomed[side]));
  }

  turn.addEventListener("click", () => {
    side = side === "head" ? "base" : "head";
    zoomed = root;
    draw();
  });
  draw();
  const legend = " Red gained time and blue lost some. A click zooms in, and another out.";
  return html("div", "", html("p", "quiet", turn, legend), graph);
}
