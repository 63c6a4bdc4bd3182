// The matrix's rows for models and their cases.

/** Makes a row for the matrix of one that has `subjects`. A cell opens the most urgent of them. */
const withSubjects = (row) => ({
  ...row,
  childRow: caseRow,
  holds: ({ subject }) => row.subjects.includes(subject),
  summarise: (column) => summariseCell(row, column),
  choiceAt(chosen, columns) {
    const column = chosen ?? mostUrgentColumn(row.subjects[0], columns);
    return cellChoice(sortByUrgency(row.subjects, [column])[0], column);
  },
});

const caseRow = (subject) =>
  withSubjects({
    title: `${subject.op} ${shortId(subject)}`,
    note: () => describeCase(subject),
    subjects: [subject],
    children: [],
    isNested: true,
  });

/** `matching` is in order of urgency, which the operators take from their most urgent case. */
function operatorRows(matching) {
  return [...Map.groupBy(matching, (subject) => subject.op)].map(([op, found]) => ({
    title: op,
    note: () => {
      const all = casesByOperator.get(op).length;
      const part = found.length < all ? `${formatCount(found.length)} of ` : "";
      const users = new Set(found.flatMap((subject) => subject.uses.map(([model]) => model)));
      return `${part}${count(all, "case")} in ${count(users.size, "model")}`;
    },
    subjects: found,
    children: found,
  })).map(withSubjects);
}

function describeNewestWorking(model, columns) {
  if (model.unusable) return model.unusable;
  const families = new Set(columns.map((column) => toolchains[column].family));
  const newest = (model.history ?? [])
    .map((history) => toolchains[history.newest_working])
    .filter((toolchain) => families.has(toolchain?.family));
  return `newest working: ${newest.map((toolchain) => toolchain.id).join(", ") || "none"}`;
}

/** Under a model come its cases that changed or do not always pass. */
function modelRows(matching, columns) {
  const isNotable = (subject) =>
    columns.some((column) => verdictOf(subject, column) !== "pass" || changeOf(subject, column));
  const notable = new Map(matching.map((model) => [model, []]));
  for (const subject of casesByUrgency(columns).filter(isNotable)) {
    for (const model of modelsOf(subject)) notable.get(model)?.push(subject);
  }
  return matching.map((model) => ({
    title: model.name,
    note: () => describeNewestWorking(model, columns),
    subjects: [model],
    children: notable.get(model),
  })).map(withSubjects);
}

/** Groups of like items, in the order that `rank` gives. */
function groupAlike(items, keyOf, rank) {
  return [...Map.groupBy(items, keyOf).values()].sort(([a], [b]) => rank(a) - rank(b));
}

const answersByModel = Map.groupBy(report.answers, (answer) => models[answer.model]);

/** Its error, and how much of it is on the CPU. Nothing for a case. */
function describeModel(subject, column) {
  const answer = answersByModel.get(subject)?.find((one) => one.column === column);
  if (!answer) return [];
  const { verdict, on_cpu: onCpu } = resultOf(subject, column);
  return [
    verdict === "fallback" && answer.works === "unchecked" && "unchecked",
    answer.error && `error ${answer.error}`,
    onCpu && `${formatCount(onCpu.length)} on CPU`,
  ].filter(Boolean);
}

/** The worst verdict, and below it what changed or else the other verdicts. */
function summariseCell(row, column) {
  const verdicts = groupAlike(
    row.subjects.map((subject) => lookOf(resultOf(subject, column))),
    (verdict) => verdict,
    (verdict) => LOOK_ORDER.indexOf(verdict),
  );
  const changes = groupAlike(
    row.subjects.map((subject) => changeOf(subject, column)).filter(Boolean),
    changeWord,
    (change) => CHANGE_ORDER.indexOf(change.kind),
  );
  const isOneVerdict = verdicts.length === 1;
  const counted = (group, word, isAll) => (isAll ? word : `${formatCount(group.length)} ${word}`);
  const verdictTexts = verdicts.map((group) => counted(group, group[0], isOneVerdict));
  const changeTexts = changes.map((group) =>
    counted(group, changeWord(group[0]), row.subjects.length === 1),
  );
  const worst = LOOKS[verdicts[0][0]];
  const below =
    changes.length > 0
      ? changes.map(([change], at) => mark(CHANGES[change.kind], changeTexts[at]))
      : [...verdictTexts.slice(1), ...describeModel(row.subjects[0], column)].join(", ");
  return {
    tone: worst.tone,
    text: [...verdictTexts, ...changeTexts].join(", "),
    content: [
      mark({ ...worst, meaning: undefined }, verdictTexts[0]),
      below.length > 0 && html("small", {}, below),
    ],
  };
}
