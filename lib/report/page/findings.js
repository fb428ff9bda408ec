function drawVerdict(report, diff) {
  const sum = (findings) => findings.reduce((total, finding) => total + (finding.left_out ? finding.count : 1), 0);
  const count = (severity) => sum(report.findings.filter((finding) => finding.severity === severity));
  const leftOut = sum(report.findings.filter((finding) => finding.left_out));
  let verdict = [report.ok ? "Shippable" : "Not shippable", ` with ${report.serializer}`];
  let size = report.total_bytes > 0 && formatBytes(report.total_bytes);
  if (report.subject === "types") size = "going by types alone";
  if (report.subject === "file") verdict = [report.ok ? "" : "Errors in ", report.tree.name];
  if (diff) {
    verdict = [diff.ok ? "No new error" : "New errors", ""];
    size = `from ${formatBytes(diff.old_bytes)} to ${formatBytes(diff.new_bytes)}`;
  }
  const facts = [
    report.subject === "file" && !diff ? report.serializer : report.tree.name,
    size,
    count("error") > 0 && formatCount(count("error"), "error"),
    count("warning") > 0 && formatCount(count("warning"), "warning"),
    leftOut > 0 && `${leftOut.toLocaleString("en")} of them left out`,
    report.silenced.length > 0 && `${sum(report.silenced).toLocaleString("en")} silenced`,
  ];
  byId("verdict").append(element("span", `toned ${report.ok ? "good" : "error"}`, verdict[0]), printable(verdict[1]));
  byId("summary").append(printable(facts.filter(Boolean).join(" \u00b7 ")));
  document.title = printable(`${report.tree.name}: shipscan report`);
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
  const mention = (word, { code, path }) => element("p", "faint", `${word}[${code}] `, element("code", "", path));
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

function drawChanges(changes) {
  const MOST_ROWS = 50;
  const row = (tag, ...cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const table = byId("changes").querySelector("table");
  table.append(row("th", "Change", "Old", "New", "Path"));
  for (const { path, old_bytes: before, new_bytes: after } of changes.slice(0, MOST_ROWS)) {
    const change = (after < before ? "\u2212" : "+") + formatBytes(Math.abs(after - before));
    table.append(row("td", change, formatBytes(before), formatBytes(after), element("code", "", path)));
  }
  const rest = changes.length - MOST_ROWS;
  if (rest > 0) table.append(row("td", "", "", "", formatCount(rest, "smaller change")));
  byId("changes").hidden = changes.length === 0;
}
