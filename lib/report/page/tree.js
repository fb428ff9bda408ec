// The size tree as rows. Only those below open rows are made; a search lists whole paths instead.
class Tree {
  static MOST_MATCHES = 300;

  constructor(nodes, onChoose) {
    this.nodes = nodes;
    this.root = nodes[0];
    this.onChoose = onChoose;
    this.open = new Set([this.root]);
    this.box = byId("tree");
    this.search = byId("search");
    this.box.addEventListener("keydown", (event) => this.onKey(event));
    this.search.addEventListener("input", () => this.draw());
    this.search.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      this.focus(this.visible[0]);
    });
    this.draw();
  }

  draw() {
    const query = this.search.value.trim().toLowerCase();
    this.searching = query !== "";
    this.visible = this.searching ? this.matches(query) : this.unfolded();
    if (!this.searching) byId("matches").textContent = "";
    this.rows = new Map(this.visible.map((node) => [node, this.row(node)]));
    this.box.replaceChildren(...this.rows.values());
    if (this.box.firstChild) this.box.firstChild.tabIndex = 0;
  }

  unfolded() {
    const visible = [];
    for (const pending = [this.root]; pending.length > 0; ) {
      const node = pending.pop();
      visible.push(node);
      if (this.open.has(node)) pending.push(...node.children.toReversed());
    }
    return visible;
  }

  // What lies below a path that matches is not listed again.
  matches(query) {
    const holds = (text) => text?.toLowerCase().includes(query);
    const found = this.nodes.filter(
      (node) => (holds(node.path) && !holds(node.parent?.path)) || holds(`${node.type} ${node.detail}`),
    );
    const cut = found.length > Tree.MOST_MATCHES ? `; the largest ${Tree.MOST_MATCHES} are shown` : "";
    byId("matches").textContent = `${formatCount(found.length, "result")}${cut}`;
    return found.sort((a, b) => b.bytes - a.bytes).slice(0, Tree.MOST_MATCHES);
  }

  row(node) {
    const share = formatShare(node.bytes, this.root.bytes);
    const name = element("code", "", this.searching ? node.path : node.name);
    const row = element(
      "div",
      "row",
      element("span", "number", formatBytes(node.bytes)),
      element("span", "number share faint", share),
      element("span", "bar"),
      element("span", "name", name, element("span", "faint", ` ${describe(node)}`)),
    );
    const depth = this.searching ? 0 : node.depth;
    row.tabIndex = -1;
    row.title = printable(`${node.path}: ${formatCount(node.bytes, "byte")}`);
    row.style.setProperty("--share", share);
    row.style.setProperty("--depth", depth);
    row.setAttribute("role", "treeitem");
    row.setAttribute("aria-level", depth + 1);
    if (!this.searching && node.children.length > 0) row.setAttribute("aria-expanded", this.open.has(node));
    row.addEventListener("click", () => this.choose(node));
    return row;
  }

  focus(node) {
    if (!this.rows.has(node)) return;
    for (const row of this.box.querySelectorAll('[tabindex="0"]')) row.tabIndex = -1;
    this.rows.get(node).tabIndex = 0;
    this.rows.get(node).focus();
  }

  setOpen(node, open) {
    if (open) this.open.add(node);
    else this.open.delete(node);
    this.draw();
    this.focus(node);
  }

  // Opens or closes a row. A search result is shown in its place in the tree.
  choose(node) {
    const open = this.searching || !this.open.has(node);
    for (let above = node.parent; above; above = above.parent) this.open.add(above);
    this.search.value = "";
    this.setOpen(node, open);
    this.onChoose(open && node.children.length > 0 ? node : (node.parent ?? node));
  }

  onKey(event) {
    const at = [...this.box.children].indexOf(event.target);
    const node = this.visible[at];
    const state = event.target.getAttribute("aria-expanded");
    const action = {
      ArrowDown: () => this.focus(this.visible[at + 1]),
      ArrowUp: () => this.focus(this.visible[at - 1]),
      Home: () => this.focus(this.visible[0]),
      End: () => this.focus(this.visible.at(-1)),
      ArrowRight: () => (state === "false" ? this.setOpen(node, true) : this.focus(node.children[0])),
      ArrowLeft: () => (state === "true" ? this.setOpen(node, false) : this.focus(node.parent)),
      Enter: () => this.choose(node),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
