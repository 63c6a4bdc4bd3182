// Everything about one operator of a survey on one toolchain, or about one of its cases.

const originLink = (one, column) => cellLink(one, column, one.origin);

/** It needs no farm: a case's id is the same in every survey that has the case. */
function renderReproducer(topic, one, column) {
  const toolchain = `-t ${toolchains[column].word}`;
  const commands =
    `opgrid survey ${toolchain} --ops ${topic.word}${survey.is_full ? " --depth full" : ""}\n` +
    `opgrid repro last ${one.id} ${toolchain} -o repro-${shortId(one)}`;
  const hint = "If the toolchain is not built in, give its recipe file to the first -t.";
  return html("div", {}, commandBox(commands), paragraph(faint(hint)));
}

function renderSameCause(topic, limit, column) {
  const shares = (other) =>
    other !== topic && limitsOf(other, column).some(({ cause }) => cause === limit.cause);
  const others = limit.cause ? topics.filter(shares) : [];
  return (
    others.length > 0 &&
    paragraph(
      faint("Same cause: "),
      foldedList(others, 8, (other) => topicLink(other, column, other.op), { inline: true }),
    )
  );
}

function renderSides(one, other, column) {
  if (!other) return renderTraits(one);
  const title = (each) => [resultMark(resultOf(each, column)), html("br", {}), originLink(each, column)];
  return renderTraitsBeside(one, other, [title(one), title(other)]);
}

/** Only what differs. Each case's own panel has the rest. */
function renderDifference(one, other, column) {
  if (!other) return paragraph(faint("Its simplest case: "), originLink(one, column));
  const apart = (own, from) => ({ ...own, traits: own.traits.filter((at) => !from.traits.includes(at)) });
  return renderSides(apart(one, other), apart(other, one), column);
}

const limitLine = ({ verdict, text }) => [mark(VERDICTS[verdict], ""), text];

function renderLimit(topic, limit, column, isOpen) {
  const first = topic.cases[limit.cases[0]];
  return html(
    "details",
    { class: `limit ${VERDICTS[limit.verdict].tone}`, open: isOpen ? "" : undefined },
    html(
      "summary",
      {},
      limitLine(limit),
      faint(` (${first ? count(limit.cases.length, "case") : "met only in the search for sizes"})`),
    ),
    block(first && resultOf(first, column).message),
    renderSameCause(topic, limit, column),
    limit.cure && paragraph(faint(html("code", {}, "opgrid fix"), ": "), limit.cure),
    first && [
      renderDifference(first, topic.cases[limit.other_side], column),
      paragraph(faint("To reproduce it, with only opgrid and the toolchain:")),
      renderReproducer(topic, first, column),
    ],
  );
}

function renderTopicChanges(topic, column, against) {
  const rank = ({ change }) => CHANGE_ORDER.indexOf(change.kind);
  const changes = changesIn(topic.cases, column, against).sort((a, b) => rank(a) - rank(b));
  const line = ({ one, change }) => [
    mark(CHANGES[change.kind], changeWord(change)),
    " ",
    originLink(one, column),
    faint(`: ${change.old || "new"} → ${verdictOf(one, column)}`, change.caveat && `, but ${change.caveat}`),
  ];
  if (changes.length === 0) return null;
  const before = [...new Set(changes.map(({ change }) => change.old_toolchain))].filter(Boolean);
  return section(
    [against === "baseline" ? "Since the baseline " : "Since ", html("code", {}, before.join(", "))],
    foldedList(changes, 8, line, { kind: "changes" }),
  );
}

function renderTopicHistory(topic, current) {
  const entry = ({ id }, column) =>
    html(
      "div",
      { class: "history" },
      paragraph(
        topicLink(topic, column, id, { "aria-current": column === current }),
        " ",
        supportMark(topic, column),
        faint(` ${supportOf(topic, column).share}`),
      ),
      column !== current && foldedList(limitsOf(topic, column), 3, limitLine),
    );
  return toolchains.length > 1 && section("On each toolchain", toolchains.map(entry));
}

function renderTopicPanel(topic, column) {
  const { share, asides } = supportOf(topic, column);
  const limits = limitsOf(topic, column);
  const line = (one) => [resultMark(resultOf(one, column)), originLink(one, column)];
  fillPanel(
    [topic.op, " ", topic.is_pattern && html("code", {}, "fused pattern")],
    [supportMark(topic, column), ` on ${toolchains[column].id}`],
    [`${share} pass`, ...asides].join(" · "),
    section(
      "Limits",
      !topic.support[column] && paragraph("They are found when every case has a verdict."),
      limits.map((limit, at) => renderLimit(topic, limit, column, at === 0 || limits.length <= 3)),
    ),
    renderTopicChanges(topic, column, "baseline"),
    renderTopicChanges(topic, column, "version"),
    renderTopicHistory(topic, column),
    section("Cases", foldedList(sortByUrgency(topic.cases, [column]), 8, line, { kind: "siblings" })),
  );
}

function renderSurveyCasePanel(topic, one, column) {
  const result = resultOf(one, column);
  const limit = limitsOf(topic, column).find(({ cases: own }) => own.includes(topic.cases.indexOf(one)));
  const hasFault = isFinding(result.verdict) || result.verdict === "fallback";
  fillPanel(
    [topicLink(topic, column, topic.op), " ", html("code", {}, shortId(one))],
    [resultMark(result), ` on ${toolchains[column].id}`],
    describeCircumstances(result),
    section("Case", paragraph(one.origin)),
    section("Message", block(result.message)),
    section("Limit", limit && paragraph(limit.text)),
    section("Change", one.changes?.filter((change) => change.column === column).map(renderChange)),
    section("Reproduce", hasFault && renderReproducer(topic, one, column)),
    section("Configuration", renderSides(one, topic.cases[limit?.other_side], column)),
    renderHistory(one, column),
    section(
      "Notes",
      one.weak && paragraph(`A pass proves little: ${one.weak}`),
      one.no_reference && paragraph(`It has no reference: ${one.no_reference}`),
    ),
    section("Log", hasFault && wholeLogLink(one, column)),
  );
}

const renderSurveyPanel = ({ subject, column, one }) =>
  one ? renderSurveyCasePanel(subject, one, column) : renderTopicPanel(subject, column);
