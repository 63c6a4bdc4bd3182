// Each toolchain's findings, ranked by the models that fixing them would unblock.

function renderFinding(finding, column) {
  const first = subjects[finding.subjects[0]];
  const result = resultOf(first, column);
  const { unblocks, blocks } = finding;
  const others = blocks.filter((model) => !unblocks.includes(model));
  const line = (label, content) => content && html("p", {}, faint(label), content);
  const extent = isModel(first) ? "whole model" : count(finding.subjects.length, "case");
  return html(
    "div",
    { class: "finding" },
    html(
      "div",
      {},
      unblocks.length > 0 &&
        html("p", { class: "subject" }, `Unblocks ${count(unblocks.length, "model")}`),
      others.length > 0 && html("p", {}, `Helps ${count(others.length, "model")}`),
      blocks.length === 0 && faint("Blocks no model"),
    ),
    html(
      "div",
      {},
      html(
        "p",
        {},
        cellLink(first, column, titleOf(first), { class: "subject" }),
        " ",
        verdictMark(result.verdict),
        faint(` · ${extent}`),
      ),
      line("when ", finding.when),
      line("culprit ", result.culprit?.ops.join(" → ")),
      line("unblocks ", unblocks.length > 0 && modelLinks(unblocks, column)),
      line("one of several faults in ", others.length > 0 && modelLinks(others, column)),
      html("code", {}, withOwnName(result.message, first)),
    ),
  );
}

/** Returns how many it shows. */
function renderFindings(columns, matches) {
  let shown = 0;
  const sections = columns.toReversed().map((column) => {
    const { id, family, findings, unranked } = toolchains[column];
    const matching = findings.filter((one) => one.subjects.some((at) => matches(subjects[at])));
    if (matching.length === 0) return null;
    shown += matching.length;
    const isNewest = !columns.some((at) => at > column && toolchains[at].family === family);
    return html(
      "details",
      { class: "card", open: isNewest ? "" : undefined },
      html("summary", {}, html("b", {}, id), faint(` · ${count(matching.length, "cause")}`)),
      html(
        "div",
        {},
        matching.map((finding) => renderFinding(finding, column)),
      ),
      unranked > 0 && faint(`The matrix has ${count(unranked, "more cause")}, of lower rank.`),
    );
  });
  fill(byId("findings"), sections);
  return shown;
}
