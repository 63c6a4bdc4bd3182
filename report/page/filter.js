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
    wrong: (subject, column) => verdictOf(subject, column) === "mismatch",
    crashes: (subject, column) => verdictOf(subject, column) === "crash",
    versions: (subject, column) =>
      subject.changes?.some((change) => change.column === column && change.against === "version"),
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

/** Shorter terms, such as "add" or "32", would match ids by chance. */
const mayBeId = (term) => term.length >= 6;

function termTest(term, columns) {
  searchTexts ??= indexForSearch();
  const hits = (texts) => texts.map((text) => text.includes(term));
  const traits = hits(searchTexts.traits);
  const results = hits(searchTexts.results);
  const names = hits(searchTexts.models);
  return (subject) =>
    subject.text.includes(term) ||
    columns.some((column) => results[subject.cells[column]]) ||
    (!isModel(subject) &&
      (subject.traits.some((trait) => traits[trait]) ||
        subject.uses.some(([model]) => names[model]) ||
        (mayBeId(term) && subject.id.startsWith(term))));
}

/** Every word of the search must be found. Quotes keep words together. */
const searchTerms = (choice) =>
  [...choice.search.toLowerCase().matchAll(/"([^"]+)"?|[^\s"]+/g)].map(
    ([word, phrase]) => phrase ?? word,
  );

/** Whether one of a subject's cells has both the chosen kind and the chosen verdict. */
function cellsTest(choice, columns) {
  if (!choice.show && !choice.verdict) return () => true;
  const isShown = CELL_TESTS.get(choice.show) ?? (() => true);
  return (subject) =>
    columns.some(
      (column) =>
        isShown(subject, column) &&
        (!choice.verdict || verdictOf(subject, column) === choice.verdict),
    );
}

function subjectTest(choice, columns) {
  const tests = searchTerms(choice).map((term) => termTest(term, columns));
  if (choice.in) {
    const wanted = models.findIndex((model) => model.name === choice.in);
    tests.push((one) => one === models[wanted] || one.uses?.some(([model]) => model === wanted));
  }
  tests.push(cellsTest(choice, columns));
  return (subject) => tests.every((test) => test(subject));
}
