// Shows where a whole model loses its precision.

const formatShare = (share) => `${formatNumber(100 * Number(share), 2)}%`;

const nameLayer = ({ op, name }) => `${op} ${name}`;

function plotLayers({ nodes, suspects }) {
  const bottom = 110;
  // Powers of ten, from 0.01% to 100%.
  const place = scale(-4, 0, bottom);
  const y = (share) => place(Math.max(-4, Math.min(Math.log10(Number(share)), 0)));
  const width = (PLOT.right - PLOT.left) / nodes.length;
  const left = (at) => PLOT.left + at * width;
  return figure(
    "Error along the model: each bar is a layer's own, and the dashed line is the error so far",
    bottom + 18,
    [-4, -3, -2, -1, 0].map((tick) => gridLine(place(tick), formatShare(10 ** tick))),
    nodes.map((node, at) =>
      bar(
        at === suspects[0] ? "bar wrong" : "bar",
        left(at) + width * 0.1,
        width * 0.8,
        Math.min(y(node.own), bottom - 2),
        bottom,
        `${nameLayer(node)}: ${formatShare(node.own)}, and ${formatShare(node.accumulated)} so far`,
      ),
    ),
    svg("path", {
      class: "limit",
      d: nodes.map((node, at) => `${at ? "L" : "M"}${left(at)} ${y(node.accumulated)}h${width}`).join(""),
    }),
    label(PLOT.left, bottom + 14, "start", "inputs"),
    label(PLOT.right, bottom + 14, "end", "outputs"),
  );
}

function plotRanges({ nodes, suspects, ranges }) {
  const bottom = 110;
  const shown = ranges.filter(({ low, high }) => Number.isFinite(low) && Number.isFinite(high));
  if (shown.length === 0) return null;
  const lowest = Math.min(...shown.map(({ low }) => low));
  const highest = Math.max(...shown.map(({ high }) => high));
  const y = scale(lowest, highest, bottom);
  const width = (PLOT.right - PLOT.left) / shown.length;
  const suspect = nodes[suspects[0]];
  return figure(
    `The range of each ${suspect.op === "Concat" ? "input" : "channel"} of ${nameLayer(suspect)}`,
    bottom + 8,
    [...new Set([lowest, highest])].map((value) => gridLine(y(value), formatNumber(value, 3))),
    shown.map(({ label: name, low, high }, at) =>
      bar(
        "bar",
        PLOT.left + (at + 0.1) * width,
        width * 0.8,
        Math.min(y(high), y(low) - 1),
        y(low),
        `${name}: from ${formatNumber(low, 3)} to ${formatNumber(high, 3)}`,
      ),
    ),
  );
}

const renderTrace = ({ trace }) =>
  trace &&
  section(
    "Layers",
    plotLayers(trace),
    table(
      ["Layer", "Effect on the outputs", "Own error", "So far"],
      trace.suspects.slice(0, 5).map((at) => {
        const node = trace.nodes[at];
        return [nameLayer(node), ...[node.effect, node.own, node.accumulated].map(formatShare)];
      }),
    ),
    plotRanges(trace),
  );
