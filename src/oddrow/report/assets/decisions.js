// The reader's decisions. The browser keeps them under the data's hash, so a reload loses none.

const STORE = ["oddrow", ...["sha256", "sheet", "header", "skip_rows"].map((key) => DATA.review.source[key])].join(":");
const ACTIONS = { keep: "kept", dismiss: "false alarm", drop: "dropped", blank: "blanked", set: "corrected" };
const earlier = DATA.review.decisions;
// By row. An entry without an action holds only a note, or undoes an earlier decision.
const marks = new Map(earlier.filter((each) => each.row !== null).map((each) => [each.row, each]));
let isStored = true;
let hasUnsaved = false;

function readMarks() {
  try {
    for (const entry of JSON.parse(localStorage.getItem(STORE)) ?? []) marks.set(entry.row, entry);
  } catch {
    isStored = false;
  }
}

function storeMarks() {
  hasUnsaved = true;
  try {
    localStorage.setItem(STORE, JSON.stringify([...marks.values()]));
    isStored = true;
  } catch {
    isStored = false;
  }
  byId("unsaved").hidden = isStored;
}

const decisionOn = (finding) => (marks.get(finding.row)?.action ? marks.get(finding.row) : null);
const noteOn = (finding) => marks.get(finding.row)?.note ?? "";
const namesOf = (columns) => columns.map((column) => DATA.names[column]);
const blamedNames = (finding) => namesOf(finding.shown.slice(0, finding.blamed));
const suggested = (finding) => Object.fromEntries(finding.suggestions.map(([at, text]) => [DATA.names[at], text]));

function mark(finding, changes) {
  const { row, line, fingerprint, reason } = finding;
  marks.set(row, { action: null, cells: {}, note: "", ...marks.get(row), row, line, fingerprint, reason, ...changes });
}

// New text for cells is a decision to set them, or to blank them if all of it is empty.
function cellChange(cells) {
  const texts = Object.values(cells);
  return { action: !texts.length ? null : texts.some(Boolean) ? "set" : "blank", cells };
}

const CHOICES = {
  suggest: (finding) => (finding.suggestions.length ? cellChange(suggested(finding)) : {}),
  blank: (finding) => cellChange(Object.fromEntries([[blamedNames(finding)[0], ""]])),
  drop: () => ({ action: "drop", cells: {} }),
  keep: () => ({ action: "keep", cells: {} }),
  dismiss: () => ({ action: "dismiss", cells: {} }),
  undo: () => ({ action: null, cells: {} }),
};

function decide(findings, choose, note) {
  for (const finding of findings) mark(finding, { ...choose(finding), ...(note ? { note } : {}) });
  storeMarks();
  showReview();
}

const madeDecisions = () => [...marks.values()].filter((each) => each.action).sort((a, b) => a.row - b.row);

function download() {
  const decisions = [...madeDecisions(), ...earlier.filter((each) => each.row === null)];
  const file = new Blob([JSON.stringify({ ...DATA.review, decisions }, null, 1)], { type: "application/json" });
  make("a", { href: URL.createObjectURL(file), download: DATA.decisionsFile }).click();
  hasUnsaved = false;
  byId("next-step").hidden = false;
  byId("next-step").scrollIntoView({ block: "nearest" });
}

addEventListener("beforeunload", (event) => hasUnsaved && !isStored && event.preventDefault());
addEventListener("storage", ({ key }) => {
  if (key !== STORE) return;
  readMarks();
  showReview();
});
