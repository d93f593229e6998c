const byId = (id) => document.getElementById(id);
const make = (tag, properties = {}, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};
// Plotly reads its labels as HTML, so names are escaped first.
const asText = (text) => String(text).replace(/[&<>$]/g, (character) => `&#${character.charCodeAt(0)};`);
const OUTLINES = { none: "", unlabelled: "-open-dot", labelled: "-open" };
const SAMPLE_COLOURS = ["#0072B2", "#D55E00"];

const hidden = new Set();
let sorting = null;
const current = () => content.comparisons[byId("comparison").value];
const shown = () => current().taggers.filter((tagger) => !hidden.has(tagger.family));

function plot(id, traces, xTitle, yTitle, { xaxis, yaxis, ...layout } = {}) {
  const axis = (text) => ({ title: { text: asText(text) }, showline: true, mirror: true, zeroline: false, automargin: true });
  return Plotly.react(id, traces, {
    xaxis: { ...axis(xTitle), ...xaxis },
    yaxis: { ...axis(yTitle), ...yaxis },
    margin: { l: 50, r: 10, t: 10, b: 45 },
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    hovermode: "closest",
    ...layout,
  }, { responsive: true, displayModeBar: false });
}

function drawFrontier() {
  const { axes, corners, taggers } = current();
  const placed = shown().filter((tagger) => tagger.point);
  const place = (members) => ({ x: members.map((t) => t.point[0][0]), y: members.map((t) => t.point[1][0]), mode: "markers" });
  const traces = Object.entries(content.families).map(([family, [name, color, symbol]]) => {
    const members = placed.filter((tagger) => tagger.family === family);
    const bars = { type: "data", color, thickness: 0.8, width: 0 };
    return {
      ...place(members), name, marker: { color, size: 9, symbol: members.map((t) => symbol + OUTLINES[t.sawShifted]) },
      error_x: { ...bars, array: members.map((t) => t.point[0][1]) },
      error_y: { ...bars, array: members.map((t) => t.point[1][1]), arrayminus: members.map((t) => Math.min(...t.point[1])) },
      customdata: members.map((t) => taggers.indexOf(t)),
      text: members.map((t) => t.cells.filter((cell) => cell[1]).map((cell) => asText(cell.join(": "))).join("<br>")),
      hoverinfo: "text",
    };
  }).filter((trace) => trace.x.length);
  traces.push({ ...place(placed.filter((t) => t.chosen)), marker: { symbol: "circle-open", size: 19, color: "black" }, hoverinfo: "skip" });

  const points = taggers.filter((tagger) => tagger.point).map((tagger) => tagger.point);
  const left = Math.min(...points.map(([x]) => x[0] - 1.5 * x[1]));
  const right = Math.max(...points.map(([x]) => x[0] + 1.5 * x[1]));
  const top = 1.05 * Math.max(...points.map(([, y]) => y[0] + y[1]));
  const steps = corners.map(([x, y]) => `V${y}H${x}`).join("");
  const excluded = { type: "path", path: `M${left},${top}${steps}V${top}Z`, fillcolor: "#e6e6e6", line: { width: 1 }, layer: "below" };
  const frame = points.length ? { shapes: [excluded], xaxis: { range: [left, right] }, yaxis: { range: [0, top] } } : { shapes: [] };
  return plot("frontier", traces, ...axes, { showlegend: false, ...frame });
}

function drawTable() {
  const headings = current().taggers[0].cells.map(([heading], column) => {
    const onclick = () => {
      sorting = { column, sign: sorting?.column === column ? -sorting.sign : 1 };
      drawTable();
    };
    const ariaSort = sorting?.column !== column ? null : sorting.sign > 0 ? "ascending" : "descending";
    return make("th", { ariaSort }, make("button", { onclick }, heading));
  });
  const rows = shown().map((tagger) => tagger.cells.map(([, text]) => text));
  if (sorting) {
    const compare = (a, b) => parseFloat(a) - parseFloat(b) || a.localeCompare(b, "en", { numeric: true });
    rows.sort((a, b) => sorting.sign * compare(a[sorting.column], b[sorting.column]));
  }
  byId("results").tHead.replaceChildren(make("tr", {}, ...headings));
  byId("results").tBodies[0].replaceChildren(...rows.map((row) => make("tr", {}, ...row.map((text) => make("td", {}, text)))));
}

function drawTagger() {
  const { samples, ptEdges, taggers } = current();
  const tagger = taggers[byId("tagger").value];
  const perSample = (traces) => tagger.samples.flatMap((sample, i) => traces(sample, asText(samples[i]), SAMPLE_COLOURS[i]));
  byId("run").textContent = `runs/${tagger.run}`;

  plot("roc", perSample(({ curve }, name, color) => (
    { x: content.efficiencies, y: curve.map((passed) => (passed > 0 ? 1 / passed : null)), name, mode: "lines", line: { color } }
  )), "Signal efficiency", "Background rejection", { yaxis: { type: "log", dtick: 1 }, showlegend: true });

  plot("scores", perSample(({ scores }, name, color) => Object.entries(scores).map(([kind, shares]) => (
    { x: tagger.scoreEdges, y: [...shares, shares.at(-1)], name: `${name} ${kind}`, mode: "lines", line: { color, shape: "hv", dash: kind === "signal" ? "solid" : "dot" } }
  ))), "Score", "Share of jets");

  const bins = ptEdges.slice(1).map((high, i) => (high === null ? `from ${ptEdges[i]}` : `${ptEdges[i]} to ${high}`));
  plot("pt", perSample(({ byPt }, name, color) => (
    { x: bins, y: byPt.map(([auc]) => auc), error_y: { array: byPt.map(([, error]) => error), color }, name, mode: "markers", marker: { color } }
  )), "Jet pT [GeV]", "AUC", { xaxis: { type: "category" }, showlegend: true });

  byId("training").hidden = !tagger.losses.training.length;
  if (byId("training").hidden) return Plotly.purge("training");
  plot("training", Object.entries(tagger.losses).map(([name, y], i) => (
    { x0: 1, y, name, mode: "lines+markers", marker: { size: 4 }, line: { color: ["#009E73", "#000000"][i] } }
  )), "Epoch", "Loss");
}

function drawComparison() {
  const { findings: [finding, ...more], taggers } = current();
  byId("finding").textContent = finding;
  byId("more").replaceChildren(...more.map((sentence) => make("li", {}, sentence)));
  const present = Object.entries(content.families).filter(([family]) => taggers.some((t) => t.family === family));
  byId("families").replaceChildren(...present.map(([family, [name, color]]) => {
    const onchange = () => {
      if (!hidden.delete(family)) hidden.add(family);
      drawFrontier();
      drawTable();
    };
    const box = make("input", { type: "checkbox", value: family, checked: !hidden.has(family), onchange });
    box.style.accentColor = color;
    return make("label", {}, box, ` ${name}`);
  }));
  byId("tagger").replaceChildren(...taggers.map((tagger, index) => new Option(tagger.name, index)));
  byId("tagger").value = taggers.length - 1;
  sorting = null;
  drawTable();
  drawTagger();
  return drawFrontier();
}

byId("comparison").append(...content.comparisons.map((comparison, index) => new Option(comparison.title, index)));
byId("comparison").onchange = drawComparison;
byId("tagger").onchange = drawTagger;
drawComparison().then((frontier) => frontier.on("plotly_click", ({ points }) => {
  byId("tagger").value = points[0].customdata;
  drawTagger();
}));
