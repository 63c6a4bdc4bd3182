// The report's data, as page_data.cc writes it. A subject is a case or a whole model, and a column
// is the index of a toolchain.

const report = JSON.parse(byId("data").textContent);
const { toolchains, subjects } = report;

const isModel = (subject) => subject.name !== undefined;
const models = subjects.filter(isModel);
const titleOf = (subject) => subject.name ?? subject.op;
const shortId = (subject) => subject.id.slice(0, 8);
const resultOf = (subject, column) => report.results[subject.cells[column]];
const verdictOf = (subject, column) => resultOf(subject, column).verdict;

/** A cell can have two. The one against the baseline comes first. */
const changeOf = (subject, column) => subject.changes?.find((change) => change.column === column);

/** A use is a node, as [its model's index among the models, its name]. */
const modelsOf = (subject) =>
  isModel(subject) ? [subject] : [...new Set(subject.uses.map(([model]) => models[model]))];

/** A tool knows a case's node by opgrid's name for it. */
const withOwnName = (message, { uses }) =>
  uses?.length > 0 ? message.replaceAll(/\bnode_0\b/g, () => uses[0][1]) : message;

const severities = report.results.map((result) => VERDICT_ORDER.indexOf(result.verdict));

/** Lower comes first: changes since the baseline, then between versions, then the worst verdict. */
function urgency(subject, columns) {
  let change = 2 * CHANGE_ORDER.length;
  for (const { column, kind, against } of subject.changes ?? []) {
    if (!columns.includes(column)) continue;
    const offset = against === "baseline" ? 0 : CHANGE_ORDER.length;
    change = Math.min(change, offset + CHANGE_ORDER.indexOf(kind));
  }
  let severity = VERDICT_ORDER.length;
  for (const column of columns) severity = Math.min(severity, severities[subject.cells[column]]);
  return change * VERDICT_ORDER.length + severity;
}

/** Equally urgent subjects keep their order. */
function sortByUrgency(list, columns) {
  const buckets = [];
  for (const subject of list) (buckets[urgency(subject, columns)] ??= []).push(subject);
  return buckets.flat();
}

const casesByOperator = Map.groupBy(
  subjects.filter((one) => !isModel(one)),
  (one) => one.op,
);

/** In alphabetical order of their operators. */
const cases = [...casesByOperator.keys()].sort().flatMap((op) => casesByOperator.get(op));

/** As [name, value]. A rank is left out, since the shape shows it. */
const spellOut = (traits) =>
  traits.map((trait) => report.traits[trait]).filter(([name]) => !name.endsWith(" rank"));

const sortedCases = new Map();

/** Filters change far more often than columns do. */
function casesByUrgency(columns) {
  const key = columns.join();
  if (!sortedCases.has(key)) sortedCases.set(key, sortByUrgency(cases, columns));
  return sortedCases.get(key);
}

const commonTraits = new Map();

/** What sets a case apart from the others of its operator, or what it is, if it is the only one. */
function describeCase(subject) {
  if (!commonTraits.has(subject.op)) {
    const siblings = casesByOperator.get(subject.op);
    const isCommon = (trait) => siblings.every((other) => other.traits.includes(trait));
    commonTraits.set(subject.op, siblings.length > 1 ? subject.traits.filter(isCommon) : []);
  }
  return spellOut(subject.traits.filter((trait) => !commonTraits.get(subject.op).includes(trait)))
    .map(([name, value]) => `${name} ${value}`)
    .join(" · ");
}
