// The review outside the page: in a decisions file, and for convenience in the browser's storage.

const SOURCE = DATA.review.source;
const STORE = ["oddrow review", SOURCE.sha256, SOURCE.sheet, SOURCE.header, SOURCE.skip_rows].join(":");
const ACTIONS = { keep: "kept", dismiss: "false alarm", drop: "dropped", blank: "blanked", set: "corrected", undecided: "undecided" };
const BARE_DECISION = { action: "", row: null, line: null, fingerprint: null, cells: {}, reason: "", note: "", kept: [] };
const BARE_FIX = { action: "", kind: "", column: null, rows: [], values: [], reason: "", note: "" };
let isStored = true;

class Refusal extends Error {}

// The records of a decisions file, with every field filled in and with this page's column names.
function recordsIn(file) {
  if (file?.format !== DATA.review.format) throw new Refusal("is not a decisions file");
  if (!(file.version >= 1 && file.version <= DATA.review.version)) throw new Refusal("comes from a newer version of oddrow");
  const { sha256, sheet = null, columns, name } = file.source;
  if (sha256 !== SOURCE.sha256 || sheet !== SOURCE.sheet) throw new Refusal(`was made on other data (${name ?? "a frame"}, as it was then)`);
  const own = (column) => (columns?.length === DATA.names.length ? DATA.names[columns.indexOf(column)] : column);
  const decisions = file.decisions.map((entry) => ({ ...BARE_DECISION, ...entry })).map((record) => ({
    ...record,
    cells: Object.fromEntries(Object.entries(record.cells).map(([column, value]) => [own(column), value])),
    kept: record.kept.map(own),
  }));
  const fixes = (file.fixes ?? []).map((entry) => ({ ...BARE_FIX, ...entry, column: entry.column ? own(entry.column) : null }));
  const records = [...decisions, ...fixes];
  const wrong = records.findIndex((record) => !isSound(record));
  if (wrong >= 0) throw new Refusal(`has an entry (number ${wrong + 1}) that does not fit this table`);
  return records;
}

function isSound(record) {
  const isRow = (row) => Number.isInteger(row) && row >= 0 && row < DATA.rows;
  const [rows, columns, values] = isFix(record)
    ? [record.rows, record.column === null ? [] : [record.column], record.values]
    : [record.row === null ? [] : [record.row], [...Object.keys(record.cells), ...record.kept], Object.values(record.cells)];
  const seen = FINDING_OF_ROW.get(record.row)?.fingerprint ?? record.fingerprint;
  const needsValues = record.action === "set" || (record.action === "blank" && !isFix(record));
  return Object.hasOwn(ACTIONS, record.action) && Object.keys(record).every((name) => name in (isFix(record) ? BARE_FIX : BARE_DECISION))
    && Boolean(rows.length || record.fingerprint) && rows.every(isRow) && columns.every((column) => COLUMN_AT.has(column))
    && needsValues === values.length > 0 && [...values, record.note, record.reason].every((text) => typeof text === "string")
    && [null, undefined, seen].includes(record.fingerprint);
}

// A decision that was handed over and then taken back stays as an empty record, to say so.
const withTakenBack = (records, saved) => new Map([...[...saved].map(([key, record]) => [key, withdrawn(record)]), ...records]);

// Takes in the records that agree with ours or are new. The rest wait as conflicts.
function merged({ records, saved, conflicts }, incoming, source) {
  const [ours, taken, waiting] = [withTakenBack(records, saved), [], [...conflicts]];
  // A note alone takes no side.
  const takesSide = (record) => record && (decides(record) || !record.note);
  for (const theirs of incoming) {
    const own = ours.get(keyOf(theirs));
    if (takesSide(own) && takesSide(theirs) && effectOf(own) !== effectOf(theirs)) waiting.push({ theirs, source });
    else taken.push({ ...(decides(own) ? own : theirs), note: joinNotes(own?.note ?? "", theirs.note) });
  }
  return { records: replaced(records, taken), conflicts: waiting };
}

// Where several files differ from ours on one row, they take their turns.
function openConflicts() {
  const open = review.conflicts.map((conflict) => ({ ...conflict, ours: review.records.get(keyOf(conflict.theirs)) ?? withdrawn(conflict.theirs) }))
    .filter(({ ours, theirs }) => effectOf(ours) !== effectOf(theirs));
  return [...Map.groupBy(open, ({ theirs }) => keyOf(theirs)).values()].map(([first]) => first);
}

// Two records about different cells of one row can both stand.
function bothOf({ ours, theirs }) {
  const [a, b] = [ours, theirs].map((record) => (["set", "blank"].includes(record.action) && !isFix(record) ? [...Object.keys(record.cells), ...record.kept] : null));
  if (!a || !b || a.some((column) => b.includes(column) && ours.cells[column] !== theirs.cells[column])) return null;
  const action = [ours.action, theirs.action].includes("set") ? "set" : "blank";
  return { ...ours, action, cells: { ...ours.cells, ...theirs.cells }, kept: [...new Set([...ours.kept, ...theirs.kept])], note: joinNotes(ours.note, theirs.note) };
}

// `choose` gives the record that stands for a conflict.
function resolve(settled, choose) {
  const seen = keyed(settled.map(({ theirs }) => theirs));
  const conflicts = review.conflicts.filter(({ theirs }) => !seen.has(keyOf(theirs)) || effectOf(seen.get(keyOf(theirs))) !== effectOf(theirs));
  const chosen = settled.map(choose);
  view.typed = null;
  change(`settle ${counted(chosen.length, "conflict")}`, { records: replaced(review.records, chosen), conflicts });
}

async function load(file) {
  try {
    const incoming = recordsIn(JSON.parse(await file.text()));
    view.typed = null;
    change(`load ${file.name}`, { ...merged(review, incoming, file.name), saved: withTakenBack(keyed(incoming), review.saved), stamp: null });
    tell(`Loaded ${counted(incoming.filter(decides).length, "decision")} from ${file.name}.`);
  } catch (error) {
    tell(`Nothing was loaded: ${file.name} ${error instanceof Refusal ? error.message : "is not a decisions file"}.`);
  }
}

// A browser would save a second file of one name under another, and the command would then apply
// the first. So once a file has been written or read, each download has the time in its name.
const freshStamp = () => (review.saved.size ? `.${new Date().toLocaleString("sv").replace(" ", "-").replaceAll(":", "")}` : "");
const downloadName = () => DATA.decisionsFile.replace(/\.json$/, `${review.stamp}.json`);

function download() {
  if (openConflicts().length) return byId("conflicts").scrollIntoView();
  Object.assign(review, { stamp: freshStamp(), saved: withTakenBack(review.records, review.saved) });
  // Undoing an earlier load does not unwrite this file.
  for (const { before } of undoable) for (const name of ["saved", "stamp"]) delete before[name];
  const all = [...review.saved.values()];
  const decisions = all.filter((record) => !isFix(record)).sort((a, b) => a.row - b.row);
  const file = new Blob([JSON.stringify({ ...DATA.review, decisions, fixes: all.filter(isFix) }, null, 1)], { type: "application/json" });
  make("a", { href: URL.createObjectURL(file), download: downloadName() }).click();
  store();
  render();
  byId("next-step").scrollIntoView({ block: "nearest" });
}

function store() {
  const { records, saved, conflicts, stamp } = review;
  try {
    localStorage.setItem(STORE, JSON.stringify({ opened: DATA.reviewDigest, records: [...records], saved: [...saved], conflicts, stamp }));
    isStored = true;
  } catch {
    isStored = false;
  }
}

function stored() {
  try {
    return JSON.parse(localStorage.getItem(STORE));
  } catch {
    isStored = false;
    return null;
  }
}

// Work that began from the same decisions as this page goes on. Any other is merged like a file.
function restore() {
  const given = keyed([...DATA.review.decisions, ...DATA.review.fixes]);
  const earlier = stored();
  Object.assign(review, { records: replaced(given, []), saved: given, conflicts: [], stamp: null });
  undoable.length = 0;
  view.typed = null;
  if (!earlier) return;
  const [records, saved] = [new Map(earlier.records), new Map(earlier.saved)];
  if (earlier.opened === DATA.reviewDigest) Object.assign(review, { records, saved, conflicts: earlier.conflicts, stamp: earlier.stamp });
  else Object.assign(review, merged(review, withTakenBack(records, saved).values(), "this browser"));
  if (records.size) view.message = `This browser remembered ${counted(records.size, "decision")} on this data.`;
}
