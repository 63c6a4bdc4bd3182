// Connects the controls to the choice, and the choice to the page.

/** Up to this many matching cases are shown unfolded. */
const FEW_CASES = 50;

const matrix = new Matrix();
const FIELDS = ["search", "verdict", "on", "in"];
const BUTTON_GROUPS = { view: byId("views"), show: byId("show") };

let shownFilters = null;
let focusBeforePanel = null;

/** A survey has filters of its own. One that is in force stays in sight in any view. */
function offerControls(choice) {
  const isSurvey = choice.view === "survey";
  const hasVersions = toolchains.some(({ family }, at) => toolchains[at + 1]?.family === family);
  const isOffered = {
    wrong: isSurvey,
    crashes: isSurvey,
    versions: isSurvey && hasVersions,
    changes: !isSurvey || report.has_baseline,
    findings: !isSurvey,
  };
  for (const button of byId("show").children) {
    button.hidden = isOffered[button.value] === false && button.value !== choice.show;
  }
  byId("in").hidden = isSurvey || models.length < 2;
  byId("legend").hidden = !isSurvey;
  byId("matrix").classList.toggle("survey", isSurvey);
  byId("search").placeholder = `Search operators, ${isSurvey ? "limits" : "nodes, attributes"}, messages`;
}

function renderResults(choice) {
  const columns = chosenColumns(choice);
  const matches = subjectTest(choice, columns);
  const isRanking = choice.view === "findings";
  let shown;
  offerControls(choice);
  if (choice.view === "survey") {
    const matching = matchingTopics(choice, columns);
    shown = matching.length;
    matrix.show("Operator", surveyRows(matching), columns, true);
    byId("tally").value = describeTopics(matching);
  } else if (isRanking) {
    shown = renderFindings(columns, matches);
    byId("tally").value = count(shown, "cause");
  } else {
    const ofModels = choice.view === "models";
    const all = ofModels ? sortByUrgency(models, columns) : casesByUrgency(columns);
    const matching = all.filter(matches);
    shown = matching.length;
    const isFiltered = shown < all.length;
    if (ofModels) matrix.show("Whole model", modelRows(matching, columns), columns, false);
    else matrix.show("Operator", operatorRows(matching), columns, isFiltered && shown <= FEW_CASES);
    byId("tally").value =
      (isFiltered ? `${formatCount(shown)} of ` : "") +
      count(all.length, ofModels ? "model" : "case");
  }
  byId("findings").hidden = !isRanking;
  byId("matrix").hidden = isRanking || shown === 0;
  byId("nothing").hidden = shown > 0;
  byId("reset").hidden = Object.keys(NO_FILTERS).every((key) => !choice[key]);
}

/** The panel takes the focus unless the matrix has it, and gives it back when it closes. */
function showCell(cell) {
  const panel = byId("panel");
  const focused = document.activeElement;
  const hadFocus = panel.contains(focused);
  const opens = cell !== null && panel.hidden;
  panel.hidden = cell === null;
  if (cell) (topics.includes(cell.subject) ? renderSurveyPanel : renderPanel)(cell);
  matrix.select(cell);
  if (opens) focusBeforePanel = focused;
  if (cell && (hadFocus || (opens && focused !== byId("matrix")))) panel.focus();
  if (!cell && hadFocus) focusBeforePanel.focus({ preventScroll: true });
}

function render() {
  const choice = readAddress();
  if (isOnlySurvey) choice.view = "survey";
  else if (!survey && choice.view === "survey") choice.view = "";
  for (const name of FIELDS) {
    if (byId(name).value !== choice[name]) byId(name).value = choice[name];
  }
  for (const [name, group] of Object.entries(BUTTON_GROUPS)) {
    for (const button of group.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.value === choice[name]);
    }
  }
  const filters = addressOf({ ...choice, ...NO_CELL });
  if (filters !== shownFilters) renderResults(choice);
  shownFilters = filters;
  showCell(chosenCell(choice) ?? chosenSurveyCell(choice));
}

function connectFilters() {
  const offer = (name, values) => {
    for (const value of values) byId(name).append(new Option(value, value));
    byId(name).hidden = values.length < 2;
  };
  const verdicts = new Set(report.results.map((result) => result.verdict));
  const families = [...Map.groupBy(toolchains, (toolchain) => toolchain.family)];
  offer(
    "verdict",
    VERDICT_ORDER.filter((verdict) => verdicts.has(verdict)),
  );
  offer(
    "on",
    families.flatMap(([family, members]) => [
      ...(families.length > 1 && members.length > 1 ? [family] : []),
      ...members.map(({ id }) => id),
    ]),
  );
  offer(
    "in",
    models.map((model) => model.name),
  );

  for (const name of FIELDS) {
    byId(name).addEventListener(name === "search" ? "input" : "change", ({ target }) =>
      choose({ [name]: target.value }),
    );
  }
  for (const [name, group] of Object.entries(BUTTON_GROUPS)) {
    for (const button of group.querySelectorAll("button")) {
      button.addEventListener("click", () => choose({ [name]: button.value }));
    }
  }
  // With neither a baseline nor two versions, nothing can have changed.
  for (const kind of ["changes", "regressions", "fixes"]) {
    if (report.news.length === 0) byId("show").querySelector(`[value=${kind}]`).remove();
  }
  for (const tab of byId("views").querySelectorAll("button")) {
    if (tab.value === "survey" ? !survey : isOnlySurvey) tab.remove();
  }
  if (!survey) {
    for (const kind of ["wrong", "crashes", "versions"]) byId("show").querySelector(`[value=${kind}]`).remove();
  }
  byId("reset").addEventListener("click", () => choose(NO_FILTERS));
}

function connectTheme() {
  let isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const offerOther = () => fill(byId("theme"), isDark ? "Light theme" : "Dark theme");
  offerOther().addEventListener("click", () => {
    isDark = !isDark;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    offerOther();
  });
}

function onShortcut(event) {
  if (event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape" && !byId("panel").hidden) choose(NO_CELL);
  else if (event.key === "/" && event.target !== byId("search")) byId("search").focus();
  else return;
  event.preventDefault();
}

renderAnswer();
if (survey) renderLegend();
connectFilters();
connectTheme();
for (const id of ["theme", "results", "footer"]) byId(id).hidden = false;
render();
byId("no-script").remove();
window.addEventListener("choice", render);
window.addEventListener("hashchange", render);
window.addEventListener("keydown", onShortcut);
