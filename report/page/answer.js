// What a reader came for: whether to upgrade, what broke and what was fixed.

const ADVICE = {
  yes: { symbol: "✓", tone: "good" },
  with_care: { symbol: "!", tone: "doubtful" },
  no: { symbol: "✕", tone: "bad" },
  unknown: { symbol: "?", tone: "doubtful" },
};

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

function renderStory(story) {
  const first = subjects[story.subject];
  const title = isModel(first)
    ? html("span", { class: "subject" }, count(story.cells, "whole model"))
    : [
        cellLink(first, story.column, first.op, { class: "subject" }),
        faint(` ${count(story.cells, "case")}`),
      ];
  return [
    html(
      "p",
      {},
      title,
      faint(" · "),
      story.old ? verdictMark(story.old) : "new",
      " → ",
      verdictMark(story.new),
      faint(" on "),
      toolchains[story.column].id,
    ),
    html("p", {}, !isModel(first) && faint("in "), modelLinks(story.models, story.column)),
    story.caveat && html("p", { class: "faint" }, `But ${story.caveat}.`),
  ];
}

function renderNews({ title, regressions, fixes }, index) {
  const card = (kind, heading, stories) =>
    html(
      "section",
      { class: `card ${kind}` },
      html("h3", {}, mark(CHANGES[kind], heading)),
      stories.length > 0 ? foldedList(stories, 4, renderStory) : faint("Nothing"),
    );
  return html(
    "details",
    { class: "news", open: index === 0 ? "" : undefined },
    html("summary", {}, title),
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
  fill(byId("answer"), renderAdvice(), report.news.map(renderNews), notes);
  fill(
    byId("omissions"),
    report.omissions.map((omission) => html("li", {}, omission)),
  );
}
