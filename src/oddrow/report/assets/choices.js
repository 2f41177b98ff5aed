// What a reviewer can decide. Each choice gives the records that it leads to.

const KEEP = Symbol("the cell is right");

// `choices` pairs columns with a new value, KEEP, or null to leave the cell open again.
function withCells(finding, choices) {
  const record = recordOf(finding);
  const all = new Map([...record.kept.map((column) => [column, KEEP]), ...Object.entries(record.cells), ...choices]);
  const kept = [...all.keys()].filter((column) => all.get(column) === KEEP);
  const changed = [...all].filter(([, value]) => typeof value === "string");
  let action = changed.some(([, value]) => value) ? "set" : "blank";
  if (!changed.length) action = finding.suspects.every(({ column }) => kept.includes(column)) ? "dismiss" : "undecided";
  return { ...record, action, cells: Object.fromEntries(changed), kept };
}

// To accept a row is to vouch for its suspect cells, which a fix then leaves alone.
function withAction(finding, action) {
  const kept = accepts({ action }) ? finding.suspects.map(({ column }) => column) : [];
  return { ...recordOf(finding), action, cells: {}, kept };
}

const suggestionsIn = (suspects) => suspects.filter((each) => each.suggestion !== null).map((each) => [each.column, each.suggestion]);

function setCell(finding, column, value) {
  const verb = value === KEEP ? "keep" : value ? "set" : "blank";
  commit(`${verb} ${column} in ${finding.place}`, [withCells(finding, [[column, value]])]);
}

const keepCells = (finding, suspects) =>
  commit(`keep ${counted(suspects.length, "cell")} in ${finding.place}`, [withCells(finding, suspects.map(({ column }) => [column, KEEP]))]);

// Typing decides: the cell gets what its box holds, or nothing while that cannot be read.
function typeInCell(finding, column, text) {
  const run = `${finding.row} ${column}`;
  const value = readValue(text, column).value ?? null;
  const isIdle = value === null && !Object.hasOwn(recordOf(finding).cells, column);
  view.typed = { run, row: finding.row, column, text };
  commit(`set ${column} in ${finding.place}`, isIdle ? [] : [withCells(finding, [[column, value]])], run);
}

const decideRow = (finding, action) => commit(`${action} ${finding.place}`, [withAction(finding, action)]);

// Cells that have a decision of their own stay as they are.
function useSuggestions(finding) {
  const { cells, kept, action } = recordOf(finding);
  const isOpen = ({ column }) => !Object.hasOwn(cells, column) && (accepts({ action }) || !kept.includes(column));
  const choices = suggestionsIn(finding.suspects.filter(isOpen));
  if (choices.length) commit(`use the suggestion in ${finding.place}`, [withCells(finding, choices)]);
  else if (!isDecided(finding)) tell(`There is no suggestion to use in ${finding.place}; type a value, or choose another action.`);
}

const writeNote = (records, note) => commit("write a note", records.map((record) => ({ ...record, note })), `note ${keyOf(records[0])}`);
const takeBack = (records) => commit(`take back ${counted(records.length, "decision")}`, records.map(withdrawn));

// For a group, only what is still open: cells without a decision, and rows without any.
const GROUP_CHOICES = {
  suggest: (finding) => cellsOrNothing(finding, suggestionsIn(openSuspects(finding))),
  blank: (finding) => cellsOrNothing(finding, openSuspects(finding).map(({ column }) => [column, ""])),
  ...Object.fromEntries(["drop", "keep", "dismiss"].map((action) =>
    [action, (finding) => !isDecided(finding) && !decides(recordOf(finding)) && withAction(finding, action)])),
};

const cellsOrNothing = (finding, choices) => choices.length > 0 && withCells(finding, choices);
const groupRecords = (findings, choice) => findings.map(GROUP_CHOICES[choice]).filter(Boolean);
const joinNotes = (a, b) => (a.includes(b) ? a : b.includes(a) ? b : `${a}; ${b}`);

function decideGroup(findings, choice, note) {
  const records = groupRecords(findings, choice).map((record) => ({ ...record, note: joinNotes(record.note, note) }));
  commit(`${choice} in ${counted(records.length, "row")}`, records);
}

function decideFault(fault, isApplied) {
  const records = recordsOfFault(fault).map(({ note }, at) =>
    ({ ...fault.fixes[at], note, ...(!isApplied && { action: "dismiss", values: [] }) }));
  commit(isApplied ? fault.remedy : "leave a fault as it is", records);
}
