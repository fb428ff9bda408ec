// Every string from the report enters the page as text, never as markup.
const byId = (id) => document.getElementById(id);

function printable(text) {
  return text.replace(/[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0);
    return (code > 0xff ? "\\u" : "\\x") + code.toString(16).padStart(2, "0");
  });
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? printable(child) : child)));
  return made;
}

const tableRow = (tag, ...cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));

function formatBytes(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  let tenths = bytes / 100;
  let unit = 0;
  for (; Math.round(tenths) >= 10000; unit++) tenths /= 1000;
  return `${(Math.round(tenths) / 10).toFixed(1)} ${"kMGTPE"[unit]}B`;
}

const formatShare = (part, whole) => `${(Math.floor((part * 1000) / whole) / 10).toFixed(1)}%`;
const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// What a row of the size tree holds.
function describe(node) {
  const type = node.count > 1 && node.type ? `${node.count.toLocaleString("en")} \u00d7 ${node.type}` : node.type;
  const holders = node.also_held_by.length > 0 ? `shared with ${node.also_held_by.join(", ")}` : "";
  return [type, node.detail, holders].filter(Boolean).join(", ");
}
