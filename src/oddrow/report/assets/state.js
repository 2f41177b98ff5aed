// All that the page knows. `render` draws the page from `review` and `view`, and from nothing else.
//
// A record is an entry of the decisions file: about a row, or a fix for many rows. The maps of
// records are never changed, only replaced, so an earlier one is all that undoing needs.

const review = {
  records: new Map(), // What a download would hold.
  conflicts: [], // Records from elsewhere that differ from ours: { theirs, source }.
  saved: new Map(), // The records of the file that was last written or read.
  stamp: null, // If this page wrote that file, what it added to the usual name.
};
const undoable = [];

const view = {
  count: DATA.listed, // How many of the findings, strangest first, the slider flags.
  verdict: null,
  selected: null, // One of { finding }, { fault } and { group, findings }.
  typed: null, // The row, column and text of the box that is being typed in.
  added: [], // The columns that were opened for the selected row.
  shown: new Map(), // How far each long list was opened.
  message: "",
};

const FINDING_OF_ROW = new Map(DATA.findings.map((finding, rank) => [finding.row, Object.assign(finding, { rank })]));

const isFix = (record) => "rows" in record;
const keyOf = (record) =>
  isFix(record) ? JSON.stringify([record.kind, record.column, record.rows[0]]) : record.row ?? record.fingerprint;
const keyed = (records) => new Map(records.map((record) => [keyOf(record), record]));
const accepts = (record) => ["keep", "dismiss"].includes(record.action);
const decides = (record) => Boolean(record && (record.action !== "undecided" || record.kept?.length));
const isEmpty = (record) => !decides(record) && !record?.note;
const withdrawn = (record) => ({ ...record, action: "undecided", note: "", ...(isFix(record) ? { values: [] } : { cells: {}, kept: [] }) });

// Records with the same effect lead to the same cleaned file. A fix's list of rows is part of it.
function effectOf(record) {
  if (!decides(record)) return "";
  const cells = isFix(record) ? [record.rows, record.values] : [Object.entries(record.cells).sort(), accepts(record) || record.kept.toSorted()];
  return JSON.stringify([record.action, cells]);
}

const isSame = (a, b) => a === b || (effectOf(a) === effectOf(b) && (a?.note ?? "") === (b?.note ?? ""));

function unsavedCount() {
  const { records, saved } = review;
  return [...new Set([...records.keys(), ...saved.keys()])].filter((key) => !isSame(records.get(key), saved.get(key))).length;
}

// The one way to change the review. Changes in a row with the same `run` are undone together.
function change(label, parts, run = null) {
  const before = Object.fromEntries(Object.keys(parts).map((name) => [name, review[name]]));
  if (run === null || undoable.at(-1)?.run !== run) undoable.push({ label, before, run, selected: view.selected });
  Object.assign(review, parts);
  view.message = "";
  store();
  render();
}

// Puts records in place of those with the same keys.
function commit(label, records, run = null) {
  const changed = records.filter((record) => !isSame(record, review.records.get(keyOf(record))));
  if (view.typed?.run !== run) view.typed = null;
  if (changed.length) change(label, { records: replaced(review.records, changed) }, run);
  else render();
}

const replaced = (records, changed) => keyed([...keyed([...records.values(), ...changed]).values()].filter((record) => !isEmpty(record)));

function undo() {
  const step = undoable.pop();
  if (!step) return;
  Object.assign(review, step.before);
  store();
  select(step.selected, `Undone: ${step.label}.`);
}

function tell(message) {
  view.message = message;
  render();
}

function recordOf({ row, line, fingerprint, reason }) {
  return review.records.get(row) ?? { action: "undecided", row, line, fingerprint, cells: {}, reason, note: "", kept: [] };
}

const sharedEdits = new WeakMap();

// By row, what the fixes do: a map from column to new value, where the column null drops the row.
function editsByFixes() {
  if (!sharedEdits.has(review.records)) {
    const edits = new Map();
    for (const { action, column, rows, values } of review.records.values()) {
      if (!rows || !["set", "blank", "drop"].includes(action)) continue;
      rows.forEach((row, at) => edits.set(row, (edits.get(row) ?? new Map()).set(action === "drop" ? null : column, values[at] ?? "")));
    }
    sharedEdits.set(review.records, edits);
  }
  return sharedEdits.get(review.records);
}

// What `clean` will do to a row. As there, the row's own record outranks a fix.
function outcomeOf(row) {
  const own = recordOf({ row });
  const cells = new Map(editsByFixes().get(row));
  const isDropped = (cells.delete(null) && !accepts(own)) || own.action === "drop";
  for (const column of own.kept) cells.delete(column);
  for (const [column, value] of Object.entries(own.cells)) cells.set(column, value);
  return { own, isDropped, cells: isDropped ? new Map() : cells };
}

// The suspect cells that still wait. A change to another cell may be the cure, and counts for one.
function openSuspects(finding) {
  const { own, isDropped, cells } = outcomeOf(finding.row);
  const settled = new Set([...Object.keys(own.cells), ...own.kept]);
  const open = finding.suspects.filter(({ column }) => !settled.has(column) && !cells.has(column));
  const others = Object.keys(own.cells).filter((name) => !finding.suspects.some(({ column }) => column === name));
  return isDropped || accepts(own) || others.length >= open.length ? [] : open;
}

const isDecided = (finding) => !openSuspects(finding).length;
const recordsOfFault = (fault) => fault.fixes.map((fix) => review.records.get(keyOf(fix)) ?? withdrawn(fix));
const isSettled = (fault) => fault.fixes.length > 0 && recordsOfFault(fault).every(decides);
