// Shows what a whole model costs: how it is cut, by what, and where its time goes.

function formatBytes(bytes) {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** unit).toFixed(1))} ${units[unit]}`;
}

const formatKnown = (value, format) => (value === undefined ? "unknown" : format(value));

const formatWork = (share) => (share > 0 && share < 1e-5 ? "under 0.001%" : formatShare(share));

const describePartition = ({ on, nodes, ops, flops_share: share, bytes_in: bytes }) =>
  [
    `${on.toUpperCase()}: ${count(nodes, "node")} (${ops.join(", ")})`,
    share !== undefined && `${formatWork(share)} of the arithmetic`,
    bytes > 0 && `${formatBytes(bytes)} in`,
  ]
    .filter(Boolean)
    .join(" · ");

/** Two lanes. Half of the width is shared evenly, so that a single node still shows. */
function plotPartitions(partitions) {
  const lanes = { npu: 6, cpu: 46 };
  const height = 24;
  const left = 36;
  const weigh = ({ flops_share: share, nodes }) => share ?? nodes;
  const total = partitions.reduce((sum, each) => sum + weigh(each), 0) || 1;
  let x = left;
  const blocks = partitions.map((partition, at) => {
    const width = ((PLOT.right - left) * (1 / partitions.length + weigh(partition) / total)) / 2;
    const top = lanes[partition.on];
    const start = x;
    x += width;
    return [
      at > 0 && svg("path", { class: "crossing", d: `M${start} ${lanes.npu + height}V${lanes.cpu}` }),
      bar(`partition ${partition.on}`, start, width, top, top + height, describePartition(partition)),
    ];
  });
  return figure(
    "The partitions in run order. A wider one has more of the work",
    lanes.cpu + height + 18,
    Object.entries(lanes).map(([name, top]) => label(left - 6, top + 16, "end", name.toUpperCase())),
    blocks,
    label(left, lanes.cpu + height + 14, "start", "inputs"),
    label(PLOT.right, lanes.cpu + height + 14, "end", "outputs"),
  );
}

function renderPartitions({ partitions, measures }) {
  if (!partitions) return null;
  const drawn = partitions.filter(({ on }) => on === "npu").length;
  const told = measures.npu_partitions ?? drawn;
  const nodes = ({ first_node: first, last_node: last }) => (first === last ? first : `${first} … ${last}`);
  return section(
    "Partitions",
    plotPartitions(partitions),
    paragraph(
      `${count(drawn, "partition")} on the NPU, and ${formatBytes(measures.crossing_bytes)} crossing.`,
      told !== drawn && ` That follows from the graph; the tool itself makes ${told}.`,
    ),
    foldedList(partitions, 4, (each) => [describePartition(each), html("br", {}), html("code", {}, nodes(each))]),
  );
}

const renderFallbacks = ({ fallbacks }) =>
  fallbacks &&
  section(
    "Fallbacks, the dearest first",
    table(
      ["Operator", "Nodes", "Cuts", "Crossing", "Arithmetic"],
      fallbacks.map(({ op, nodes, cuts, crossing_bytes: bytes, flops_share: share }) => [
        html("b", {}, op),
        formatCount(nodes),
        formatKnown(cuts, formatCount),
        formatKnown(bytes, formatBytes),
        formatKnown(share, formatWork),
      ]),
    ),
  );

/** The most telling first. */
const LAYER_FIGURES = {
  estimated_us: (time) => `${formatCount(time)} µs`,
  estimated_cycles: (cycles) => count(cycles, "cycle"),
  floor_cycles: (cycles) => `at least ${count(cycles, "cycle")}`,
  memory_bytes: formatBytes,
};

function renderLayers({ layers, layers_left_out: leftOut }) {
  const key = Object.keys(LAYER_FIGURES).find((name) => layers.some(({ measures }) => name in measures));
  const weigh = ({ measures }) => measures[key] ?? 0;
  const figures = ({ measures }) =>
    Object.entries(measures)
      .map(([name, number]) =>
        Object.hasOwn(LAYER_FIGURES, name) ? LAYER_FIGURES[name](number) : `${name} ${formatNumber(number, 4)}`,
      )
      .join(" · ");
  return [
    paragraph(faint("The vendor's figures for each layer, the dearest first:")),
    foldedList(
      layers.toSorted((a, b) => weigh(b) - weigh(a)),
      8,
      (layer) => [html("b", {}, layer.op), " ", html("code", {}, layer.node), ` ${figures(layer)}`],
    ),
    leftOut && paragraph(faint(`The report leaves out the cheapest ${count(leftOut, "layer")}.`)),
  ];
}

const renderTime = (result) =>
  section(
    "Time",
    result.time &&
      paragraph(
        `${result.time[0].toUpperCase()}${result.time.slice(1)}`,
        result.timed_on && `, on ${result.timed_on}`,
        ".",
      ),
    result.layers && renderLayers(result),
  );
