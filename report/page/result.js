// The parts of the panel that tell of one result.

const section = (title, ...content) =>
  content.flat(Infinity).some(Boolean) && html("section", {}, html("h3", {}, title), content);

const paragraph = (...content) => html("p", {}, content);

/** It can take the focus, so that the keyboard can scroll it. */
const block = (text) => text && html("pre", { tabindex: 0 }, text);

function describeCircumstances(result) {
  return [
    result.stage && `stage ${result.stage}`,
    result.evidence?.replace("_", " "),
    result.board && `board ${result.board}`,
    isUnchecked(result) && `checked: ${result.checked}`,
    result.due_to && `due to ${result.due_to}`,
    result.only_alone && `${result.as_written?.verdict ?? result.verdict} alone, but not in its model`,
    result.twin && `on the data of ${result.twin}`,
    result.as_written && result.via !== "alone" && `via its ${result.via} form`,
    result.packed && "in a pack",
    result.flaky && "flaky",
    result.second_opinion && `second opinion: ${result.second_opinion}`,
    result.cached && "from the cache",
  ]
    .filter(Boolean)
    .join(" · ");
}

function renderError(result) {
  const { figures, profile } = result;
  return section(
    ["Error", profile && html("code", {}, ` ${profile.output}`)],
    figures &&
      paragraph(
        `${formatCount(figures.elements_outside_tolerance)} of ${count(figures.elements, "value")} ` +
          `outside the tolerance · largest finite error ${formatNumber(figures.largest_error, 3)} · ` +
          `cosine similarity ${formatNumber(figures.cosine_similarity, 4)}`,
      ),
    profile && renderProfile(result),
  );
}

function describeCulprit({ culprit, due_to: dueTo }) {
  if (dueTo) return "The precision is lost here.";
  return culprit.minimal
    ? "These nodes fail on their own, and none of them can go."
    : "These nodes fail on their own. Fewer may be enough.";
}

function renderCulprit(result, column) {
  const { culprit } = result;
  const alike = cases.find((one) => one.id === result.same_as_case);
  return section(
    "Culprit",
    alike &&
      paragraph(
        "It fails as its case ",
        cellLink(alike, column, `${alike.op} ${shortId(alike)}`),
        " does.",
      ),
    culprit && [
      paragraph(
        describeCulprit(result),
        culprit.needs_dynamic_shapes && " The fault needs dynamic input shapes.",
        culprit.needs_folded_nodes && " The fault needs nodes that could be folded into constants.",
      ),
      foldedList([...culprit.ops.keys()], 12, (at) => [
        html("b", {}, culprit.ops[at]),
        " ",
        html("code", {}, culprit.nodes[at] || culprit.paths[at]),
      ]),
    ],
    result.reduction_note && paragraph(faint(result.reduction_note)),
  );
}

function renderEdges({ edge_search: search }) {
  return (
    search &&
    section(
      "Edge of support",
      search.edges.map((edge) => paragraph(edge.summary)),
      search.edges.length === 0 && paragraph(`No variant passed, of ${search.tried} tried.`),
      search.cut_short && paragraph(faint(search.cut_short)),
    )
  );
}

const renderPlacement = ({ on_cpu: nodes }) =>
  nodes &&
  section(
    "On the CPU",
    foldedList(nodes, 8, ({ op, node, reason }) => [
      html("b", {}, op),
      " ",
      html("code", {}, node),
      ` ${reason}`,
    ]),
  );

const renderSamples = ({ samples }) =>
  samples &&
  section(
    "Samples",
    paragraph(
      `Judged on ${count(samples.judged, "sample")}`,
      samples.calibrated > 0 && `, and calibrated on ${count(samples.calibrated, "other")}`,
      ". The worst is ",
      html("code", {}, samples.worst),
      ".",
    ),
  );

const renderMeasures = ({ measures }) =>
  measures &&
  section(
    "Measures",
    foldedList(Object.entries(measures), 12, ([name, number]) => [
      html("code", {}, name),
      ` ${formatNumber(number, 4)}`,
    ]),
  );

/** Only a page that a coordinator serves has one. */
function wholeLogLink(subject, column) {
  const address = byId("navigation")?.dataset.logs;
  if (!address) return null;
  const cell = addressOf(cellChoice(subject, column)).slice(1);
  return paragraph(html("a", { href: `${address}?${cell}` }, "Open the whole log"));
}

/** `log` is an index, or -1 for a log that the page does not hold. */
function renderLog({ log }, subject, column) {
  if (log === undefined) return null;
  const held = report.logs[log];
  const link = wholeLogLink(subject, column);
  if (link) return [link, block(held?.text)];
  return [
    block(held?.text),
    (!held || held.is_cut) && [
      paragraph(
        faint(held ? "Its middle was cut. For all of it:" : "It is not in this file. To see it:"),
      ),
      renderCommand(report.log_command, subject, column),
    ],
  ];
}

/** A second result that belongs to the cell. */
const renderAside = (title, result, subject, column) =>
  result &&
  section(
    title,
    html(
      "div",
      { class: "aside" },
      paragraph(resultMark(result), " ", faint(describeCircumstances(result))),
      block(result.message),
      renderError(result),
      renderPlacement(result),
      section("Its log", renderLog(result, subject, column)),
    ),
  );
