// The survey's rows of the matrix, and which of them the filters leave.

function searchTextOf(topic, column) {
  const gather = () => {
    const messages = new Set(topic.cases.map((one) => resultOf(one, column).message));
    const limits = limitsOf(topic, column).map((limit) => limit.text);
    return [...limits, ...messages].join("\n").toLowerCase();
  };
  return ((topic.texts ??= [])[column] ??= gather());
}

/** Those that the search names come first, since a message may name any operator. */
function matchingTopics(choice, columns) {
  const terms = searchTerms(choice);
  const passesFilters = cellsTest(choice, columns);
  const has = (topic, term) =>
    topic.op.toLowerCase().includes(term) ||
    columns.some((column) => searchTextOf(topic, column).includes(term)) ||
    (mayBeId(term) && topic.cases.some((one) => one.id.startsWith(term)));
  const rank = ({ op }) => {
    const name = op.toLowerCase();
    return Number(terms.includes(name)) + Number(terms.some((term) => name.includes(term)));
  };
  return topics
    .filter((topic) => terms.every((term) => has(topic, term)) && topic.cases.some(passesFilters))
    .sort((a, b) => rank(b) - rank(a));
}

/** As [kind, how many cases]. A case that changed in both ways counts as against the baseline. */
function countChanges(list, column) {
  const kinds = list.map((one) => changeOf(one, column)?.kind);
  return CHANGE_ORDER.map((kind) => [kind, kinds.filter((each) => each === kind).length]).filter(
    ([, number]) => number > 0,
  );
}

function summariseSupport(topic, column) {
  const { look, word, share, asides } = supportOf(topic, column);
  const changes = countChanges(topic.cases, column);
  const { symbol, tone } = SUPPORT_LOOKS[look];
  return {
    tone,
    text: [
      word,
      `${share} pass`,
      ...asides,
      ...changes.map(([kind, number]) => `${number} ${CHANGES[kind].version}`),
    ].join(", "),
    content: [
      html(
        "div",
        { class: "state" },
        mark({ symbol, tone }, word),
        changes.map(([kind, number]) => mark(CHANGES[kind], formatCount(number))),
      ),
      html("small", {}, [share, ...asides].join(", ")),
    ],
  };
}

const topicRow = (topic) => ({
  title: topic.op,
  note: () => count(topic.cases.length, "case"),
  children: [],
  isNested: true,
  holds: ({ subject }) => subject === topic,
  summarise: (column) => summariseSupport(topic, column),
  choiceAt: (column, columns) => topicChoice(topic, column ?? worstColumn(topic, columns)),
});

function topicGroupRow(title, noun, members) {
  const summarise = (column) => {
    const working = members.filter((topic) => supportOf(topic, column).look === "works");
    const text = `${formatCount(working.length)} of ${formatCount(members.length)} shown to work`;
    return { tone: "group", text, content: html("small", {}, text) };
  };
  return {
    title,
    note: () => count(members.length, noun),
    children: members,
    childRow: topicRow,
    holds: () => false,
    summarise,
  };
}

function surveyRows(matching) {
  const { false: operators, true: patterns } = Object.groupBy(matching, (topic) => topic.is_pattern);
  return [
    operators && topicGroupRow("Operators", "operator", operators),
    patterns && topicGroupRow("Fused patterns", "pattern", patterns),
  ].filter(Boolean);
}

/** "201 operators and 23 patterns", or "3 of 201 operators and 0 of 23 patterns". */
function describeTopics(shown = topics) {
  const part = (noun, isPattern) => {
    const [some, all] = [shown, topics].map(
      (list) => list.filter((topic) => topic.is_pattern === isPattern).length,
    );
    return all > 0 && (shown.length < topics.length ? `${some} of ` : "") + count(all, noun);
  };
  return [part("operator", false), part("pattern", true)].filter(Boolean).join(" and ");
}
