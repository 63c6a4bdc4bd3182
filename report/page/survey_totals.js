// Each toolchain's figures in a survey, with what they are figures of.

function renderChangeTotals(list, column) {
  const line = (against) => {
    const byKind = Map.groupBy(changesIn(list, column, against), ({ change }) => change.kind);
    const marks = CHANGE_ORDER.filter((kind) => byKind.has(kind)).map((kind) => [
      mark(CHANGES[kind], `${formatCount(byKind.get(kind).length)} ${CHANGES[kind][against]}`),
      " ",
    ]);
    const since = against === "baseline" ? "the baseline" : toolchains[column - 1]?.version;
    return marks.length > 0 && html("p", {}, marks, faint(`since\u00a0${since}`));
  };
  return [line("baseline"), line("version")];
}

function renderTotalsRow(list, column) {
  const totals = survey.totals[column];
  const counts = countVerdicts(list, column);
  const doubt = (text) => html("p", {}, mark(ADVICE.with_care, text));
  // An operator with untested cases would count as one that works.
  const isKnown = totals && counts.untested === 0;
  return [
    [
      html("b", {}, toolchains[column].id),
      !isKnown && doubt(`incomplete: ${count(counts.untested, "case")} not tested`),
      isKnown &&
        totals.unchecked > 0 &&
        doubt(`no values compared for ${count(totals.unchecked, "operator")}`),
    ],
    ...survey.titles.map((_, at) => (isKnown ? formatCount(totals.figures[at]) : "–")),
    [
      `${formatCount(counts.pass)} of ${formatCount(list.length)}`,
      counts.unchecked > 0 && html("p", {}, faint(`${formatCount(counts.unchecked)} unchecked`)),
    ],
    renderChangeTotals(list, column),
  ];
}

function renderSurveyTotals() {
  if (!survey) return null;
  const list = topics.flatMap((topic) => topic.cases);
  const operators = count(topics.filter((topic) => !topic.is_pattern).length, "operator");
  const hasChanges = list.some((one) => one.changes);
  const titles = [`Of ${operators}`, ...survey.titles, "Cases that pass", hasChanges && "Changed cases"];
  const rows = [...toolchains.keys()].map((column) => renderTotalsRow(list, column));
  const leftOut = ([op, reason]) => [html("b", {}, op), `: ${reason}`];
  return html(
    "details",
    { id: "totals", class: "chips", open: "" },
    html("summary", {}, `${survey.is_full ? "Full" : "Quick"} survey`, !survey.is_whole && " of chosen operators"),
    html(
      "section",
      { class: "card" },
      html("div", { class: "scrolls", tabindex: 0 }, table(titles, rows)),
      paragraph(
        faint(
          `Each of the ${operators} with cases is in one of the first five figures. The other figures `,
          `cover all ${count(list.length, "case")} of ${describeTopics() || "the survey"}. `,
          "Wrong results and crashes with one cause count once.",
        ),
      ),
      survey.left_out.length > 0 &&
        html(
          "details",
          { id: "left-out" },
          html("summary", {}, `Left out, and in no figure: ${count(survey.left_out.length, "operator")}`),
          foldedList(survey.left_out, 20, leftOut),
        ),
    ),
  );
}

function renderLegend() {
  const entry = ([name, look]) => html("li", {}, mark(look, supportWord(name)), ` ${look.meaning}`);
  const changes = ["regression", "fix", "changed"].map((kind) => [
    mark(CHANGES[kind], CHANGES[kind].version),
    " ",
  ]);
  fill(
    byId("legend"),
    Object.entries(SUPPORT_LOOKS).map(entry),
    html("li", {}, html("b", {}, "3 of 5 cases"), " pass, and not on the CPU"),
    html("li", {}, changes, "cases, since the baseline or the version before"),
  );
}
