// How verdicts, changes and numbers are shown.

/** Worst first. */
const VERDICTS = {
  mismatch: { symbol: "≠", tone: "bad", meaning: "Wrong values or shape" },
  crash: { symbol: "↯", tone: "bad", meaning: "A signal, an abort or an internal error" },
  timeout: { symbol: "◷", tone: "bad", meaning: "Past its time limit" },
  unsupported: { symbol: "✕", tone: "bad", meaning: "The toolchain reported an error" },
  error: { symbol: "!", tone: "doubtful", meaning: "opgrid failed, not the toolchain" },
  pending: { symbol: "…", tone: "doubtful", meaning: "There is no result yet" },
  unusable: { symbol: "!", tone: "doubtful", meaning: "The model could not be tested" },
  inconclusive: { symbol: "?", tone: "neutral", meaning: "It cannot be judged" },
  fallback: { symbol: "↓", tone: "doubtful", meaning: "It works, but on the CPU" },
  pass: { symbol: "✓", tone: "good", meaning: "Accepted, and its values are right" },
};
const VERDICT_ORDER = Object.keys(VERDICTS);
const isFinding = (verdict) => VERDICTS[verdict].tone === "bad";

/** Most pressing first. A change is against the baseline, or else against the version before. */
const CHANGES = {
  regression: { symbol: "▼", tone: "bad", baseline: "regressed", version: "broke" },
  unjudged: { symbol: "?", tone: "doubtful", baseline: "unjudged", version: "unjudged" },
  fix: { symbol: "▲", tone: "good", baseline: "fixed", version: "fixed" },
  changed: { symbol: "◆", tone: "neutral", baseline: "changed", version: "changed" },
};
const CHANGE_ORDER = Object.keys(CHANGES);
const changeWord = (change) => CHANGES[change.kind][change.against];

const mark = ({ symbol, tone, meaning }, text) =>
  html("span", { class: `mark ${tone}`, title: meaning, "data-symbol": symbol }, text);

const verdictMark = (verdict) => mark(VERDICTS[verdict], verdict);

const works = (verdict) => verdict === "pass" || verdict === "fallback";
/** What a cell shows. Only compared values are green, and a fault that no model has is no fault. */
const LOOKS = {
  ...VERDICTS,
  unchecked: { symbol: "?", tone: "doubtful", meaning: "Accepted, but its values were not compared" },
  "only alone": { symbol: "✓", tone: "neutral", meaning: "It works in its model" },
};
const LOOK_ORDER = [...VERDICT_ORDER.slice(0, -1), "unchecked", "only alone", "pass"];
const isUnchecked = (result) => works(result.verdict) && result.checked !== "values";
function lookOf(result) {
  if (result.only_alone) return "only alone";
  return result.verdict === "pass" && isUnchecked(result) ? "unchecked" : result.verdict;
}
const resultMark = (result) => mark(LOOKS[lookOf(result)], lookOf(result));

const countFormat = new Intl.NumberFormat("en");
const formatCount = (number) => countFormat.format(number);
const count = (number, noun) => `${formatCount(number)} ${noun}${number === 1 ? "" : "s"}`;
const formatList = (numbers) => `[${numbers.join(", ")}]`;

/** Takes the strings that stand for NaN and the infinities too. */
function formatNumber(value, digits) {
  const number = Number(value);
  if (!Number.isFinite(number)) return String(number).replace("Infinity", "∞");
  const size = Math.abs(number);
  if (Number.isSafeInteger(number) && (digits > 3 || size < 1e4)) return String(number);
  const rounded = Number(number.toPrecision(digits));
  return size >= 1e4 || size < 1e-3 ? rounded.toExponential() : String(rounded);
}
