// One table for each model, with its answer and its cost on each toolchain.

function renderChipTable({ model, rows }) {
  const subject = models[model];
  const row = ({ column, works: word, cells }) => [
    cellLink(subject, column, toolchains[column].id),
    mark(WORKS[word], word),
    ...cells,
  ];
  return [html("h3", {}, subject.name), table(report.chips.titles, rows.map(row))];
}

function renderChips() {
  const { tables, notes, open } = report.chips;
  return (
    tables.length > 0 &&
    html(
      "details",
      { class: "chips", open: open ? "" : undefined },
      html("summary", {}, "Each model on each toolchain"),
      html(
        "section",
        { class: "card" },
        foldedList(tables, 3, renderChipTable),
        notes.map((note) => html("p", { class: "faint" }, note)),
      ),
    )
  );
}
