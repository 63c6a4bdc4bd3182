// Everything about one cell.

function commandBox(text) {
  const command = block(text);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(command);
    // Without a clipboard, as on plain HTTP, the command is at least selected.
    const copied = await navigator.clipboard?.writeText(command.textContent).then(
      () => true,
      () => false,
    );
    target.textContent = copied ? "Copied" : "Selected";
  };
  return html(
    "div",
    { class: "command" },
    command,
    html("button", { type: "button", click: copy }, "Copy"),
  );
}

/** The words are quoted for a shell already. A subject that looks like a flag comes last. */
function renderCommand({ start, flags }, subject, column) {
  const word = subject.word ?? subject.id;
  const options = `-t ${toolchains[column].word}${flags}`;
  return commandBox(
    `${start} ${subject.name?.startsWith("-") ? `${options} -- ${word}` : `${word} ${options}`}`,
  );
}

function renderChange(change) {
  const where = change.against === "baseline" ? "in the baseline" : "";
  return [
    paragraph(
      mark(CHANGES[change.kind], changeWord(change)),
      ": ",
      change.old
        ? `it was ${change.old} on ${change.old_toolchain} ${where}`.trim()
        : "the baseline lacks it",
      change.slower && `, and ${change.slower}`,
      change.caveat && `, but ${change.caveat}`,
      ".",
    ),
    block(change.old_message),
  ];
}

function renderHistory(subject, current) {
  const milestones = (column) =>
    (subject.history ?? [])
      .flatMap((history) => Object.keys(history).filter((name) => history[name] === column))
      .map((name) => name.replace("_", " "))
      .join(", ");
  return (
    toolchains.length > 1 &&
    section(
      "On each toolchain",
      table(
        [],
        toolchains.map(({ id }, column) => [
          cellLink(subject, column, id, { "aria-current": column === current }),
          resultMark(resultOf(subject, column)),
          faint(milestones(column)),
        ]),
      ),
    )
  );
}

function nearestPassing(subject, column) {
  const distance = (other) =>
    other.traits.length +
    subject.traits.length -
    2 * other.traits.filter((trait) => subject.traits.includes(trait)).length;
  const passing = casesByOperator
    .get(subject.op)
    .filter((other) => verdictOf(other, column) === "pass");
  const distances = passing.map(distance);
  return passing[distances.indexOf(distances.reduce((a, b) => Math.min(a, b), Infinity))];
}

const traitValue = (text) => html("code", {}, text ?? "unset");

const renderTraits = (one) =>
  table(
    [],
    spellOut(one.traits).map(([name, value]) => [faint(name), traitValue(value)]),
  );

function renderTraitsBeside(one, another, titles) {
  const [own, other] = [one, another].map((each) => new Map(spellOut(each.traits)));
  return table(
    ["", ...titles],
    [...new Set([...own.keys(), ...other.keys()])].map((name) =>
      own.get(name) === other.get(name)
        ? [faint(name), traitValue(own.get(name)), faint("the same")]
        : [html("b", {}, name), html("b", {}, traitValue(own.get(name))), traitValue(other.get(name))],
    ),
  );
}

/** Beside a finding stands the most similar case that passes, where it differs. */
function renderConfiguration(subject, column) {
  const passing = isFinding(verdictOf(subject, column)) && nearestPassing(subject, column);
  if (!passing) return renderTraits(subject);
  const link = cellLink(passing, column, shortId(passing));
  return renderTraitsBeside(subject, passing, ["This case", ["Nearest that passes, ", link]]);
}

function renderNodes(subject, column) {
  return foldedList(
    [...Map.groupBy(subject.uses, ([model]) => models[model])],
    6,
    ([model, uses]) => [
      cellLink(model, column, model.name),
      " ",
      resultMark(resultOf(model, column)),
      html("br", {}),
      foldedList(uses, 5, ([, node]) => html("code", {}, node), { inline: true }),
    ],
  );
}

function renderCases(title, list, column, current) {
  return (
    list.length > 0 &&
    section(
      title,
      foldedList(
        sortByUrgency(list, [column]),
        6,
        (one) => [
          resultMark(resultOf(one, column)),
          cellLink(one, column, `${one.op} ${shortId(one)}`, { "aria-current": one === current }),
          " ",
          faint(describeCase(one)),
        ],
        { kind: "siblings" },
      ),
    )
  );
}

function renderSubject(subject, column) {
  if (isModel(subject)) {
    const index = models.indexOf(subject);
    const isInTheWay = (one) =>
      verdictOf(one, column) !== "pass" && one.uses.some(([model]) => model === index);
    return renderCases("Its cases that do not pass", cases.filter(isInTheWay), column);
  }
  const siblings = casesByOperator.get(subject.op);
  return [
    section("Nodes", renderNodes(subject, column)),
    section("Configuration", subject.traits.length > 0 && renderConfiguration(subject, column)),
    siblings.length > 1 &&
      renderCases(
        `${count(siblings.length, "configuration")} of this operator`,
        siblings,
        column,
        subject,
      ),
  ];
}

function fillPanel(title, outcome, details, ...sections) {
  const header = html(
    "header",
    {},
    html(
      "div",
      {},
      html("h2", { id: "panel-title" }, title),
      paragraph(outcome),
      paragraph(faint(details)),
    ),
    html("button", { type: "button", click: () => choose(NO_CELL) }, "Close"),
  );
  fill(byId("panel"), header, sections).scrollTop = 0;
}

function renderPanel({ subject, column }) {
  const result = resultOf(subject, column);
  const hasFault = isFinding(result.verdict) || result.verdict === "fallback";
  fillPanel(
    [titleOf(subject), " ", html("code", {}, isModel(subject) ? "whole model" : shortId(subject))],
    [resultMark(result), ` on ${toolchains[column].id}`],
    describeCircumstances(result),
    section("Message", block(withOwnName(result.message, subject))),
    section("Warnings", result.warnings?.map(block)),
    section("Change", subject.changes?.filter((one) => one.column === column).map(renderChange)),
    renderCulprit(result, column),
    renderTrace(result.converted ?? result),
    renderEdges(result),
    section("Reproduce", hasFault && renderCommand(report.repro_command, subject, column)),
    renderError(result),
    renderPartitions(result.converted ?? result),
    renderFallbacks(result.converted ?? result),
    renderPlacement(result),
    renderSamples(result),
    renderTime(result.converted ?? result),
    renderMeasures(result.converted ?? result),
    renderAside("The simulator disagrees", result.simulator, subject, column),
    renderAside("In a version that the tool takes", result.converted, subject, column),
    renderAside("As written", result.as_written, subject, column),
    renderHistory(subject, column),
    renderSubject(subject, column),
    section("Notes", subject.notes && foldedList(subject.notes, 6, (note) => note)),
    section("Log", renderLog(result, subject, column)),
  );
}
