// What a reader came for: whether each model works, whether to upgrade, what broke and what was fixed.

const ADVICE = {
  yes: { symbol: "✓", tone: "good" },
  with_care: { symbol: "!", tone: "doubtful" },
  no: { symbol: "✕", tone: "bad" },
  unknown: { symbol: "?", tone: "doubtful" },
};

const WORKS = { yes: ADVICE.yes, unchecked: ADVICE.with_care, no: ADVICE.no, unknown: ADVICE.unknown };

/** They come worst first, and older versions give way. The Models tab has all of them. */
function renderModelAnswers() {
  const most = report.news.length > 0 ? 4 : 8;
  const isNewest = ({ column }) => toolchains[column + 1]?.family !== toolchains[column].family;
  const chosen = report.answers.length > most ? report.answers.filter(isNewest) : report.answers;
  const shown = chosen.slice(0, most);
  const rest = report.answers.length - shown.length;
  const row = ({ model, column, works: word, detail, error, on_cpu: onCpu, next }) => [
    cellLink(models[model], column, models[model].name),
    toolchains[column].id,
    mark(WORKS[word], word),
    detail,
    error,
    onCpu,
    html("code", {}, next),
  ];
  const titles = ["Model", "Toolchain", "Works", "Verdict", "Error", "On the CPU", "Next"];
  const showAll = () => choose({ view: "models" });
  return (
    shown.length > 0 &&
    html(
      "section",
      { class: "card models", "aria-label": "Whether each model works" },
      table(titles, shown.map(row)),
      rest > 0 &&
        html("button", { type: "button", class: "more", click: showAll }, `${formatCount(rest)} more under Models`),
    )
  );
}

function renderAdvice() {
  const line = ({ from, to, answer, text }) => [
    mark(ADVICE[answer], `${from} → ${to}`),
    `: ${text}`,
  ];
  return (
    report.advice.length > 0 &&
    html(
      "section",
      { class: "card advice" },
      html("h2", {}, "Upgrade?"),
      foldedList(report.advice.toReversed(), 3, line),
    )
  );
}

const modelLinks = (indices, column) =>
  foldedList(indices, 4, (index) => cellLink(models[index], column, models[index].name), {
    inline: true,
  });

function renderChangeGroup(group) {
  const first = subjects[group.subject];
  const title = isModel(first)
    ? html("span", { class: "subject" }, count(group.cells, "whole model"))
    : [
        cellLink(first, group.column, first.op, { class: "subject" }),
        faint(` ${count(group.cells, "case")}`),
      ];
  return [
    html(
      "p",
      {},
      title,
      faint(" · "),
      group.slower && group.old === group.new
        ? "slower"
        : [group.old ? verdictMark(group.old) : "new", " → ", verdictMark(group.new)],
      faint(" on "),
      toolchains[group.column].id,
    ),
    html("p", {}, !isModel(first) && faint("in "), modelLinks(group.models, group.column), group.slower && `: ${group.slower}`),
    group.caveat && html("p", { class: "faint" }, `But ${group.caveat}.`),
  ];
}

function renderNews({ title, regressions, fixes }, index) {
  const card = (kind, heading, groups) =>
    html(
      "section",
      { class: `card ${kind}` },
      html("h3", {}, mark(CHANGES[kind], heading)),
      groups.length > 0 ? foldedList(groups, 4, renderChangeGroup) : faint("Nothing"),
    );
  return html(
    "details",
    { class: "news", open: index === 0 ? "" : undefined },
    html("summary", {}, title, survey && ", in the models"),
    html(
      "div",
      {},
      card("regression", "What broke", regressions),
      card("fix", "What was fixed", fixes),
    ),
  );
}

function renderAnswer() {
  const notes =
    report.notes.length > 0 &&
    html(
      "div",
      { class: "faint" },
      foldedList(report.notes, 3, (note) => `Note: ${note}`),
    );
  const news = !isOnlySurvey && report.news.map(renderNews);
  fill(byId("answer"), renderModelAnswers(), renderChips(), renderAdvice(), news, renderSurveyTotals(), notes);
  fill(
    byId("omissions"),
    report.omissions.map((omission) => html("li", {}, omission)),
  );
}
