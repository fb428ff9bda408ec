// Fills a rectangle with strips along its shorter side. A strip takes nodes for as long as its tiles get squarer.
function squarify(nodes, { x, y, width, height }) {
  const sorted = nodes.filter((node) => node.bytes > 0).sort((a, b) => b.bytes - a.bytes);
  const scale = (width * height) / sorted.reduce((sum, node) => sum + node.bytes, 0);
  const tiles = [];
  for (let start = 0; start < sorted.length && width > 0 && height > 0; ) {
    const side = Math.min(width, height);
    const worst = (last, area) => {
      const square = (area / side) ** 2;
      return Math.max((sorted[start].bytes * scale) / square, square / (sorted[last].bytes * scale));
    };
    let end = start + 1;
    let area = sorted[start].bytes * scale;
    while (end < sorted.length && worst(end, area + sorted[end].bytes * scale) <= worst(end - 1, area)) {
      area += sorted[end++].bytes * scale;
    }
    const thickness = area / side;
    const upright = width >= height;
    let along = 0;
    for (const node of sorted.slice(start, end)) {
      const length = (node.bytes * scale) / thickness;
      if (upright) tiles.push({ node, x, y: y + along, width: thickness, height: length });
      else tiles.push({ node, x: x + along, y, width: length, height: thickness });
      along += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
    start = end;
  }
  return tiles;
}

class Treemap {
  static HUES = [214, 160, 32, 275, 350, 190, 85];
  static LABEL_HEIGHT = 23;

  constructor(root) {
    this.root = root;
    this.box = byId("treemap");
    this.box.addEventListener("keydown", (event) => this.onKey(event));
    this.zoom(root);
    // A notebook may lay the page out only after it has loaded, and a scroll bar may come and go.
    new ResizeObserver(() => {
      if (this.box.clientWidth === this.width) return;
      this.zoom(this.shown, this.tiles.find((tile) => tile.button === document.activeElement)?.node);
    }).observe(this.box);
  }

  // Shows the parts of `node`. If `focused` is given, its tile or else the first one gets the focus.
  zoom(node, focused) {
    this.shown = node;
    this.width = this.box.clientWidth;
    const parts = node.children.length > 0 ? node.children : [node];
    const bounds = { x: 0, y: 0, width: this.width, height: this.box.clientHeight };
    this.tiles = squarify(parts, bounds).filter((tile) => tile.width >= 2 && tile.height >= 2);
    this.tiles.forEach((tile, index) => (tile.button = this.button(tile, index)));
    this.box.replaceChildren(...this.tiles.map((tile) => tile.button));
    this.drawTrail();
    const current = this.tiles.find((tile) => tile.node === focused) ?? this.tiles[0];
    if (current) current.button.tabIndex = 0;
    if (focused) current?.button.focus();
  }

  tile(tag, { node, x, y, width, height }) {
    const roomy = width > 36 && height > 18;
    const size = element("span", "", formatBytes(node.bytes));
    const label = roomy && element("span", "label", element("b", "", node.name), size);
    // A size that does not fit beside the name goes below it, if no parts are drawn there, or is left out.
    if (label && height > 40 && (tag === "span" || node.children.length === 0)) label.classList.add("tall");
    const tile = element(tag, node.kind === "remainder" ? "tile remainder" : "tile", label);
    Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    const facts = [node.path, formatBytes(node.bytes), formatShare(node.bytes, this.root.bytes), describe(node)];
    tile.title = printable(facts.filter(Boolean).join(", "));
    return tile;
  }

  button(placed, index) {
    const { node, width, height } = placed;
    const button = this.tile("button", placed);
    button.tabIndex = -1;
    button.setAttribute("aria-label", button.title);
    button.style.setProperty("--hue", Treemap.HUES[index % Treemap.HUES.length]);
    if (node.children.length === 0) return button;
    button.dataset.zooms = "";
    button.addEventListener("click", () => this.zoom(node, node));
    const inside = { x: 3, y: Treemap.LABEL_HEIGHT, width: width - 8, height: height - Treemap.LABEL_HEIGHT - 5 };
    for (const part of squarify(node.children, inside)) {
      if (part.width >= 3 && part.height >= 3) button.append(this.tile("span", part));
    }
    return button;
  }

  drawTrail() {
    const steps = [];
    for (let node = this.shown; node; node = node.parent) {
      const step = element("button", "", node.parent && !node.name.startsWith("[") ? `.${node.name}` : node.name);
      step.addEventListener("click", () => this.zoom(node, node));
      steps.unshift(step);
    }
    byId("trail").replaceChildren(...steps);
  }

  onKey(event) {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (step) {
      const next = this.tiles[this.tiles.findIndex((tile) => tile.button === event.target) + step]?.button;
      if (next) [event.target.tabIndex, next.tabIndex] = [-1, 0];
      next?.focus();
    } else if ((event.key === "Escape" || event.key === "Backspace") && this.shown.parent) {
      this.zoom(this.shown.parent, this.shown);
    } else {
      return;
    }
    event.preventDefault();
  }
}
