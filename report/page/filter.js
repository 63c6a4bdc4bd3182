// Decides which subjects the filters leave.

/** With a baseline, only a change against it is a regression or a fix, as in the headline. */
const hasChange = (kind) => (subject, column) => {
  const change = changeOf(subject, column);
  return change?.kind === kind && (change.against === "baseline" || !report.has_baseline);
};

const CELL_TESTS = new Map(
  Object.entries({
    changes: changeOf,
    regressions: hasChange("regression"),
    fixes: hasChange("fix"),
    findings: (subject, column) => isFinding(verdictOf(subject, column)),
  }),
);

/** `on` is a toolchain's id or a family's name. */
function chosenColumns(choice) {
  const all = [...toolchains.keys()];
  const chosen = all.filter((at) => [toolchains[at].id, toolchains[at].family].includes(choice.on));
  return chosen.length > 0 ? chosen : all;
}

let searchTexts;

/** Traits and results are shared by many subjects, so each is searched once. */
function indexForSearch() {
  for (const subject of subjects) {
    const nodes = subject.uses?.map((use) => use[1]).join("\n") ?? "";
    subject.text = `${titleOf(subject)}\n${nodes}`.toLowerCase();
  }
  return {
    traits: report.traits.map((trait) => trait.join(" ").toLowerCase()),
    results: report.results.map(({ verdict, message, culprit }) =>
      `${verdict}\n${message}\n${culprit?.ops ?? ""}`.toLowerCase(),
    ),
    models: models.map((model) => model.name.toLowerCase()),
  };
}

function termTest(term, columns) {
  searchTexts ??= indexForSearch();
  const hits = (texts) => texts.map((text) => text.includes(term));
  const traits = hits(searchTexts.traits);
  const results = hits(searchTexts.results);
  const names = hits(searchTexts.models);
  // Shorter terms, such as "add" or "32", would match ids by chance.
  const mayBeId = term.length >= 6;
  return (subject) =>
    subject.text.includes(term) ||
    columns.some((column) => results[subject.cells[column]]) ||
    (!isModel(subject) &&
      (subject.traits.some((trait) => traits[trait]) ||
        subject.uses.some(([model]) => names[model]) ||
        (mayBeId && subject.id.startsWith(term))));
}

/** Every word of the search must be found. Quotes keep words together. */
function subjectTest(choice, columns) {
  const tests = [...choice.search.toLowerCase().matchAll(/"([^"]+)"?|[^\s"]+/g)].map(
    ([word, phrase]) => termTest(phrase ?? word, columns),
  );
  if (choice.in) {
    const wanted = models.findIndex((model) => model.name === choice.in);
    tests.push((one) => one === models[wanted] || one.uses?.some(([model]) => model === wanted));
  }
  const isShown = CELL_TESTS.get(choice.show) ?? (() => true);
  if (choice.show || choice.verdict) {
    tests.push((subject) =>
      columns.some(
        (column) =>
          isShown(subject, column) &&
          (!choice.verdict || verdictOf(subject, column) === choice.verdict),
      ),
    );
  }
  return (subject) => tests.every((test) => test(subject));
}
