// A survey's data, as survey_data.cc writes it. A topic is an operator or a pattern. Its cases are
// like those of models, but they are not among the `subjects`.

const { survey } = report;
const topics = survey?.topics ?? [];
const isOnlySurvey = survey !== undefined && models.length === 0;

for (const topic of topics) {
  for (const one of topic.cases) {
    one.op = topic.op;
    one.changes = one.changes?.map((index) => survey.changes[index]);
  }
}

/** A toolchain has none until all its cases have a verdict. */
const limitsOf = (topic, column) => topic.support[column]?.limits ?? [];

const changesIn = (list, column, against) =>
  list.flatMap((one) =>
    (one.changes ?? [])
      .filter((change) => change.column === column && change.against === against)
      .map((change) => ({ one, change })),
  );

function countVerdicts(list, column) {
  const counts = Object.fromEntries([...VERDICT_ORDER, "unchecked"].map((word) => [word, 0]));
  for (const one of list) {
    const result = resultOf(one, column);
    ++counts[result.verdict];
    if (isUnchecked(result)) ++counts.unchecked;
  }
  return { ...counts, untested: counts.error + counts.pending };
}

/** How a cell looks, worst first. */
const SUPPORT_LOOKS = {
  wrong: { symbol: "≠", tone: "bad alarming", meaning: "some values are wrong, with no error" },
  crashes: { symbol: "↯", tone: "bad", meaning: "some case crashes" },
  fails: { symbol: "✕", tone: "bad", meaning: "no case works" },
  incomplete: { symbol: "…", tone: "doubtful", meaning: "testing has not finished" },
  limited: { symbol: "◐", tone: "doubtful", meaning: "some cases are refused, time out or run on the CPU" },
  cpu: { symbol: "↓", tone: "doubtful", meaning: "it works only on the CPU" },
  unchecked: { symbol: "?", tone: "doubtful", meaning: "accepted, but some values were not compared" },
  unknown: { symbol: "?", tone: "neutral", meaning: "no case could be judged" },
  works: { symbol: "✓", tone: "good", meaning: "every judged case has the right values" },
};
const SUPPORT_ORDER = Object.keys(SUPPORT_LOOKS);
const supportWord = (name) => ({ cpu: "CPU only", unknown: "not judged" })[name] ?? name;

function describeSupport(topic, column) {
  const counts = countVerdicts(topic.cases, column);
  const state = (counts.untested === 0 && topic.support[column]?.state) || "incomplete";
  const fault = (counts.mismatch > 0 && "wrong") || (counts.crash > 0 && "crashes");
  const shown = state === "works" && counts.unchecked > 0 ? "unchecked" : state;
  const asides = { unchecked: counts.unchecked, "not judged": counts.inconclusive + counts.untested };
  return {
    look: fault || shown,
    word: [supportWord(shown), fault].filter(Boolean).join(", "),
    share: `${formatCount(counts.pass)} of ${count(topic.cases.length, "case")}`,
    asides: Object.entries(asides)
      .filter(([, number]) => number > 0)
      .map(([word, number]) => `${formatCount(number)} ${word}`),
  };
}

const supportOf = (topic, column) =>
  ((topic.described ??= [])[column] ??= describeSupport(topic, column));

function supportMark(topic, column) {
  const { look, word } = supportOf(topic, column);
  return mark(SUPPORT_LOOKS[look], word);
}

/** Of equally bad ones, the newest. */
function worstColumn(topic, columns) {
  const rank = (column) => SUPPORT_ORDER.indexOf(supportOf(topic, column).look);
  return columns.reduce((worst, next) => (rank(next) <= rank(worst) ? next : worst));
}

const topicChoice = (topic, column) => ({ ...NO_CELL, op: topic.op, toolchain: toolchains[column].id });

const topicLink = (topic, column, content, attributes) =>
  choiceLink(topicChoice(topic, column), content, attributes);

/** As `chosenCell`. The subject is a topic, and `one` is set if one of its cases is meant. */
function chosenSurveyCell(choice) {
  const isMeant = (one) => choice.case && one.id.startsWith(choice.case);
  const topic = topics.find((each) => (choice.case ? each.cases.some(isMeant) : each.op === choice.op));
  if (!topic || toolchains.length === 0) return null;
  const one = topic.cases.find(isMeant);
  const all = [...toolchains.keys()];
  const usual = one ? mostUrgentColumn(one, all) : worstColumn(topic, all);
  const column = choice.toolchain ? toolchains.findIndex(({ id }) => id === choice.toolchain) : usual;
  return column < 0 ? null : { subject: topic, column, one };
}
