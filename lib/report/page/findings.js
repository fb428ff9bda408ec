function drawVerdict(report, diff) {
  const sum = (findings) => findings.reduce((total, finding) => total + (finding.left_out ? finding.count : 1), 0);
  const count = (severity) => sum(report.findings.filter((finding) => finding.severity === severity));
  const leftOut = sum(report.findings.filter((finding) => finding.left_out));
  let verdict = [report.ok ? "Shippable" : "Not shippable", ` with ${report.serializer}`];
  let size = report.total_bytes > 0 && formatBytes(report.total_bytes);
  if (report.subject === "types") size = "going by types alone";
  if (report.subject === "file") verdict = [report.ok ? "" : "Errors in ", report.tree.name];
  if (report.subject === "source") {
    const found = report.findings.length > 0 ? "Warnings" : "Nothing found";
    verdict = [report.ok ? found : "Errors", " in the source"];
    size = report.tree.detail;
  }
  if (diff) {
    verdict = [diff.ok ? "No new error" : "New errors", ""];
    if (report.subject !== "source") size = `from ${formatBytes(diff.old_bytes)} to ${formatBytes(diff.new_bytes)}`;
  }
  const name = report.tree.name === "." ? "" : report.tree.name;
  const facts = [
    report.subject === "file" && !diff ? report.serializer : name,
    size,
    count("error") > 0 && formatCount(count("error"), "error"),
    count("warning") > 0 && formatCount(count("warning"), "warning"),
    leftOut > 0 && `${leftOut.toLocaleString("en")} of them left out`,
    report.silenced.length > 0 && `${sum(report.silenced).toLocaleString("en")} silenced`,
  ];
  const tone = report.ok ? (verdict[0] === "Warnings" ? "warning" : "good") : "error";
  byId("verdict").append(element("span", `toned ${tone}`, verdict[0]), printable(verdict[1]));
  byId("summary").append(printable(facts.filter(Boolean).join(" \u00b7 ")));
  document.title = printable(`${report.tree.name}: shipscan report`);
}

function drawChecked(name, { destination, file, line, start_method: method, by_default: byDefault }) {
  const where = [
    destination ? `, for ${destination}` : ", at no ship point",
    file && ` at ${file}:${line}`,
    method && `, with start method ${method}`,
  ];
  const box = byId("checked");
  box.append(element("p", "", "Checked: ", element("code", "", name), ...where));
  if (byDefault && method === "fork") {
    const flag = element("code", "", "--start-method spawn");
    box.append(element("p", "faint", "Fork is only this platform's default; ", flag, " checks it for macOS and Windows."));
  }
  box.hidden = false;
}

function sourceLine({ source, name }) {
  const line = source.replaceAll("\t", " ").trim();
  const words = line.split(/([\p{L}\p{N}_]+)/u);
  return element("pre", "", ...words.map((word) => (word && word === name ? element("mark", "", word) : word)));
}

// The lines after a help's first are code to paste.
function helpOf({ help }) {
  const [first, ...rest] = help.replace(/\n$/, "").split("\n");
  const patch = rest.length > 0 && element("pre", "patch");
  if (patch) patch.textContent = rest.map(printable).join("\n");
  return [element("p", "", element("b", "", "Help: "), first), patch];
}

function findingCard(finding) {
  const { location } = finding;
  const times = finding.count > 1 && formatCount(finding.count, "time");
  const about = [finding.type, finding.detail, times].filter(Boolean).join(", ");
  const remark = location?.name ? `: ${location.name} ${location.remark} here` : "";
  return element(
    "article",
    `finding ${finding.severity}`,
    element("h3", "", element("span", "toned", `${finding.severity}[${finding.code}]`), ` ${finding.message}`),
    element("p", "", element("code", "path", finding.path), about && element("span", "faint", ` ${about}`)),
    location && element("p", "faint", `${location.file}:${location.line}${remark}`),
    location?.source && sourceLine(location),
    ...finding.notes.map((note) => element("p", "faint", `Note: ${note}`)),
    ...helpOf(finding),
  );
}

function drawFindings(report, diff) {
  const place = (location) => report.subject === "source" && location && ` at ${location.file}:${location.line}`;
  const mention = (word, { code, path, location }) =>
    element("p", "faint", `${word}[${code}] `, element("code", "", path), place(location));
  const list = byId("findings");
  for (const finding of report.findings) list.append(findingCard(finding));
  for (const finding of report.silenced) list.append(mention("silenced", finding));
  for (const finding of diff?.fixed ?? []) list.append(mention("fixed", finding));
  if (report.subject !== "types") return;
  for (const root of report.tree.children) {
    list.append(element("p", "", "Checked: ", element("code", "path", root.name), ` ${describe(root)}`));
  }
  const limits = "Only a run can tell sizes, which handles are open, and what classes from other libraries hold.";
  list.append(element("p", "faint", limits));
}

function drawShipPoints(points) {
  const table = byId("points").querySelector("table");
  table.append(tableRow("th", "Where", "To", "How"));
  for (const { name, type, detail } of points) table.append(tableRow("td", element("code", "", name), type, detail));
  byId("points").hidden = points.length === 0;
}

function drawChanges(changes) {
  const MOST_ROWS = 50;
  const table = byId("changes").querySelector("table");
  table.append(tableRow("th", "Change", "Old", "New", "Path"));
  for (const { path, old_bytes: before, new_bytes: after } of changes.slice(0, MOST_ROWS)) {
    const change = (after < before ? "\u2212" : "+") + formatBytes(Math.abs(after - before));
    table.append(tableRow("td", change, formatBytes(before), formatBytes(after), element("code", "", path)));
  }
  const rest = changes.length - MOST_ROWS;
  if (rest > 0) table.append(tableRow("td", "", "", "", formatCount(rest, "smaller change")));
  byId("changes").hidden = changes.length === 0;
}
