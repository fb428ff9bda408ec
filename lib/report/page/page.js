// Gives every node its parent, depth and path, and returns them all, the root first.
function linkTree(root) {
  const nodes = [Object.assign(root, { parent: null, depth: 0, path: root.name })];
  for (const parent of nodes) {
    for (const child of parent.children) {
      const path = parent.path + (child.name.startsWith("[") ? "" : ".") + child.name;
      nodes.push(Object.assign(child, { parent, depth: parent.depth + 1, path }));
    }
  }
  return nodes;
}

function drawSizes(root) {
  const nodes = linkTree(root);
  const treemap = new Treemap(root);
  const tree = new Tree(nodes, (node) => treemap.zoom(node));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === tree.search) return;
    event.preventDefault();
    tree.search.focus();
  });
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function drawPage(report, diff) {
  document.querySelector("main").hidden = false;
  drawVerdict(report, diff);
  if (report.checked) drawChecked(report.tree.name, report.checked);
  drawFindings(report, diff);
  if (report.subject === "source") drawShipPoints(report.tree.children);
  if (diff) drawChanges(diff.changes);
  if (report.total_bytes > 0) drawSizes(report.tree);
  else byId("sizes").hidden = true;
  byId("theme").addEventListener("click", switchTheme);
  byId("plain").hidden = true;
}

drawPage(JSON.parse(byId("report").textContent), JSON.parse(byId("diff").textContent));
