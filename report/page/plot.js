// Shows where and how an output is wrong. Each point is the worst element of a stretch of the tensor.

const PLOT = { width: 520, left: 58, right: 512, top: 18 };

function figure(caption, height, ...shapes) {
  const viewBox = `0 0 ${PLOT.width} ${height}`;
  return html(
    "figure",
    {},
    html("figcaption", {}, caption),
    svg("svg", { class: "plot", viewBox, role: "img", "aria-label": caption }, shapes),
  );
}

const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);

const bar = (kind, x, width, top, bottom, title) =>
  svg(
    "rect",
    { class: kind, x, y: top, width, height: bottom - top },
    title && svg("title", {}, title),
  );

const gridLine = (y, text) => [
  svg("line", { class: "rule", x1: PLOT.left, x2: PLOT.right, y1: y, y2: y }),
  label(PLOT.left - 6, y + 3.5, "end", text),
];

/** Maps `low` to `bottom`, and `high` to the top. Halving keeps the largest doubles from overflow. */
const scale = (low, high, bottom) => (value) =>
  bottom - (bottom - PLOT.top) * (high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5);

const product = (shape) => shape.reduce((total, size) => total * size, 1);

function placePoints({ step, stretches }, elements) {
  const width = (PLOT.right - PLOT.left) / Math.ceil(elements / step);
  return stretches.map((stretch) => {
    const [element, expected, actual, error, allowed, wrong] = stretch.map(Number);
    const left = PLOT.left + width * Math.floor(element / step);
    const title =
      `Element ${formatCount(element)} is ${formatNumber(actual, 6)}, and should be ` +
      `${formatNumber(expected, 6)}. Wrong in its stretch: ${formatCount(wrong)}`;
    return { expected, actual, error, allowed, wrong, left, width, x: left + width / 2, title };
  });
}

const elementAxis = (y, elements) => [
  label(PLOT.left, y, "start", "element 0"),
  label(PLOT.right, y, "end", formatCount(elements - 1)),
];

function plotValues(points) {
  const bottom = 110;
  const values = points.flatMap((point) => [point.expected, point.actual]).filter(Number.isFinite);
  if (values.length === 0) return null;
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const y = scale(low, high, bottom);
  const cross = (x, at) => `M${x - 2.5} ${at - 2.5}l5 5m0 -5l-5 5`;
  return figure(
    "Values: ○ expected, × actual",
    bottom + 8,
    [...new Set([low, high])].map((value) => gridLine(y(value), formatNumber(value, 3))),
    points.map(({ x, expected, actual, wrong, title }) =>
      svg(
        "g",
        {},
        svg("title", {}, title),
        Number.isFinite(expected) &&
          svg("circle", { class: "expected", cx: x, cy: y(expected), r: 3 }),
        Number.isFinite(actual) &&
          svg("path", { class: wrong > 0 ? "actual wrong" : "actual", d: cross(x, y(actual)) }),
      ),
    ),
  );
}

function plotErrors(points, elements) {
  const bottom = 110;
  const exponents = points
    .flatMap((point) => [point.error, point.allowed])
    .map(Math.log10)
    .filter(Number.isFinite);
  const high = exponents.length > 0 ? Math.floor(Math.max(...exponents)) + 1 : 1;
  const low = Math.max(high - 12, Math.ceil(Math.min(high, ...exponents)) - 2);
  const place = scale(low, high, bottom);
  const y = (value) => place(Math.max(low, Math.min(Math.log10(value), high)));
  const every = Math.ceil((high - low) / 4);
  const ticks = [0, 1, 2, 3, 4].map((tick) => high - tick * every).filter((tick) => tick >= low);
  const limits = points.filter((point) => Number.isFinite(point.allowed));
  const strays = points.filter((point) => point.error === Infinity);
  const caption = [
    "Error, on a log scale",
    limits.length > 0 && "the dashed line is the tolerance",
    strays.length > 0 && "▲ is a NaN or an infinity that does not match",
  ]
    .filter(Boolean)
    .join("; ");
  return figure(
    caption,
    bottom + 18,
    ticks.map((tick) => gridLine(place(tick), formatNumber(10 ** tick, 1))),
    points.map(({ left, width, error, wrong, title }) =>
      bar(
        wrong > 0 ? "bar wrong" : "bar",
        left + width * 0.1,
        width * 0.8,
        y(error),
        bottom,
        title,
      ),
    ),
    svg("path", {
      class: "limit",
      d: limits
        .map(({ left, width, allowed }, at) => `${at ? "L" : "M"}${left} ${y(allowed)}h${width}`)
        .join(""),
    }),
    strays.map(({ x }) =>
      svg("path", { class: "off-scale", d: `M${x} ${PLOT.top - 9}l3.3 7h-6.6z` }),
    ),
    elementAxis(bottom + 14, elements),
  );
}

/** A bad border, channel or batch stands out here. */
function plotAxes(axes, shape) {
  const height = 20;
  const pitch = 36;
  const long = [...shape.keys()].filter((axis) => shape[axis] > 1);
  if (long.length < 2 || axes[0].wrong.every((wrong) => wrong === 0)) return null;
  return figure(
    `Share of wrong elements along each axis of ${formatList(shape)}`,
    long.length * pitch + 4,
    long.map((axis, line) => {
      const { step, wrong: counts } = axes[axis];
      const bottom = line * pitch + height + 4;
      const width = (PLOT.right - PLOT.left) / counts.length;
      const bars = counts.map((wrong, at) => {
        const [first, last] = [at * step, Math.min((at + 1) * step, shape[axis]) - 1];
        const all = ((last - first + 1) * product(shape)) / shape[axis];
        const title =
          `Index ${first}${last > first ? ` to ${last}` : ""}: ` +
          `${formatCount(wrong)} of ${formatCount(all)} are wrong`;
        const x = PLOT.left + at * width;
        return [
          bar("track", x, width - 1, bottom - height, bottom, title),
          wrong > 0 &&
            bar(
              "bar wrong",
              x,
              width - 1,
              bottom - Math.max(2, (height * wrong) / all),
              bottom,
              title,
            ),
        ];
      });
      return [
        bars,
        label(PLOT.left - 6, bottom - 6, "end", `axis ${axis}`),
        label(PLOT.left, bottom + 11, "start", "0"),
        label(PLOT.right, bottom + 11, "end", formatCount(shape[axis] - 1)),
      ];
    }),
  );
}

function plotShapes(expected, actual) {
  const pitch = 30;
  const rank = Math.max(expected.length, actual.length);
  const room = PLOT.right - PLOT.left - 130;
  return figure(
    `The shape is ${formatList(actual)}, and should be ${formatList(expected)}`,
    rank * pitch + 4,
    Array.from({ length: rank }, (_, axis) => {
      const longest = Math.max(expected[axis] ?? 1, actual[axis] ?? 1, 1);
      const differs = expected[axis] !== actual[axis];
      const side = (name, size, kind, top) => {
        const width = (room * (size ?? 0)) / longest;
        return [
          bar(kind, PLOT.left, width, top, top + 10),
          label(PLOT.left + width + 6, top + 9, "start", `${size ?? "none"} ${name}`),
        ];
      };
      const top = axis * pitch + 6;
      return [
        label(PLOT.left - 6, top + 15, "end", `${differs ? "≠ " : ""}axis ${axis}`),
        side("expected", expected[axis], "bar", top),
        side("actual", actual[axis], differs ? "bar wrong" : "bar", top + 12),
      ];
    }),
  );
}

function renderProfile({ profile, plot }) {
  const { expected_shape: shape, worst } = profile;
  if (worst.length === 0) return plotShapes(shape, profile.actual_shape);
  const elements = product(shape);
  const points = plot && placePoints(plot, elements);
  return [
    plot
      ? [plotErrors(points, elements), plotValues(points), plotAxes(plot.axes, shape)]
      : html("p", { class: "faint" }, "Its plot was left out, to keep this file small."),
    plot?.step > 1 &&
      html(
        "p",
        { class: "faint" },
        `Each bar and point is the worst of ${formatCount(plot.step)} consecutive elements.`,
      ),
    table(
      ["Worst at", "Expected", "Actual", "Allowed error"],
      worst.map((one) => [
        formatList(one.index),
        formatNumber(one.expected, 7),
        formatNumber(one.actual, 7),
        formatNumber(one.allowed, 2),
      ]),
    ),
  ];
}
