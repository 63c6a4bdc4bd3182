// What the reader has chosen. It lives in the address's fragment, so that any state can be linked.

const NO_FILTERS = { search: "", show: "", verdict: "", on: "", in: "" };
const NO_CELL = { case: "", model: "", op: "", toolchain: "" };
const DEFAULT_CHOICE = { view: "", ...NO_FILTERS, ...NO_CELL };

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(Object.keys(DEFAULT_CHOICE).map((key) => [key, given.get(key) ?? ""]));
}

const addressOf = (choice) =>
  `#${new URLSearchParams(Object.entries(choice).filter(([, value]) => value))}`;

/** Changes part of the choice, without adding to the browser's history. */
function choose(part) {
  history.replaceState(null, "", addressOf({ ...readAddress(), ...part }));
  window.dispatchEvent(new Event("choice"));
}

const cellChoice = (subject, column) => ({
  case: subject.id ?? "",
  model: subject.name ?? "",
  op: "",
  toolchain: toolchains[column]?.id ?? "",
});

/** Opens a cell, and keeps the filters. */
function choiceLink(cell, content, attributes = {}) {
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    location.hash = addressOf({ ...readAddress(), ...cell });
  };
  return html("a", { ...attributes, href: addressOf(cell), click }, content);
}

const cellLink = (subject, column, content, attributes) =>
  choiceLink(cellChoice(subject, column), content, attributes);

/** A case may be named by the start of its id. Without a toolchain, its most urgent cell is meant. */
function chosenCell(choice) {
  const subject = choice.case
    ? cases.find((one) => one.id.startsWith(choice.case))
    : models.find((model) => model.name === choice.model);
  if (!subject || toolchains.length === 0) return null;
  const column = choice.toolchain
    ? toolchains.findIndex((toolchain) => toolchain.id === choice.toolchain)
    : mostUrgentColumn(subject, [...toolchains.keys()]);
  return column < 0 ? null : { subject, column };
}

const mostUrgentColumn = (subject, columns) =>
  columns.reduce((best, next) =>
    urgency(subject, [next]) <= urgency(subject, [best]) ? next : best,
  );
