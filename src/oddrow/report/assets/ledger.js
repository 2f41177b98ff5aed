// Every decision and conflict, whatever the cut or the filters, and how the work stands.

function placeOf(record) {
  if (isFix(record)) return counted(record.rows.length, "row");
  if (record.row === null) return "In earlier data";
  return capital(FINDING_OF_ROW.get(record.row)?.place ?? (record.line === null ? `row ${record.row}` : `line ${record.line}`));
}

function placeLink(record) {
  const finding = FINDING_OF_ROW.get(record.row);
  const fault = DATA.faults.find(({ fixes }) => fixes.some((fix) => keyOf(fix) === keyOf(record)));
  return finding || fault ? button(placeOf(record), () => reveal(finding ? { finding } : { fault }), { class: "link" }) : placeOf(record);
}

function account(record) {
  const action = tag(decides(record) ? "decided" : "unclear", isFix(record) && record.action === "dismiss" ? "left as it is" : ACTIONS[record.action]);
  if (isFix(record)) {
    const values = record.values.slice(0, 3).map((value) => typedForm(value, record.column));
    return [action, " ", record.reason, values.length > 0 && ` New values: ${values.join("; ")}${record.values.length > 3 ? "; …" : "."}`];
  }
  const finding = FINDING_OF_ROW.get(record.row);
  return [
    action,
    !finding && ` ${record.reason}`,
    Object.entries(record.cells).map(([column, value]) => changeOf(column, finding && cellOf(finding, column), value)),
    ["set", "blank"].includes(record.action) && editsByFixes().get(record.row)?.has(null) && make("div", {}, "The row is dropped all the same, with those that share its fault."),
    !accepts(record) && record.kept.map((column) => make("div", {}, `${column}: right as it is`)),
  ];
}

function showLedger() {
  const order = (record) => (isFix(record) ? -1 : record.row ?? DATA.rows);
  const [shown, more] = opened("ledger", [...review.records.values()].sort((a, b) => order(a) - order(b)), PAGE, "decision");
  const rows = shown.map((record) => [placeLink(record), account(record), record.note, button("Take back", () => takeBack([record]))]);
  fill(byId("ledger"), rows.length ? [grid(["Where", "Decision", "Note", ""], rows), more] : make("p", { class: "soft" }, "Nothing is decided yet."));
}

function showConflicts() {
  const conflicts = openConflicts();
  const [shown, more] = opened("conflicts", conflicts, PAGE, "conflict");
  const [ourSide, theirSide] = [({ ours }) => ours, ({ theirs }) => theirs];
  const side = (conflict, choose, text) =>
    [make("div", {}, account(choose(conflict)), aside(choose(conflict).note)), button(text, () => resolve([conflict], choose))];
  const rows = shown.map((conflict) => [
    placeLink(conflict.theirs),
    side(conflict, ourSide, "Keep this"),
    [side(conflict, theirSide, "Take this"), bothOf(conflict) && button("Take both", () => resolve([conflict], bothOf))],
  ]);
  const sources = [...new Set(conflicts.map(({ source }) => source))].join(" or ");
  byId("conflicts").hidden = !conflicts.length;
  fill(byId("conflicts"), conflicts.length > 0 && [
    make("div", { class: "line" },
      make("h3", {}, `${counted(conflicts.length, "conflict")} to settle before you download`),
      button("Keep all on this page", () => resolve(conflicts, ourSide), { class: "link" }),
      button("Take all the others", () => resolve(conflicts, theirSide), { class: "link" })),
    grid(["Where", "On this page", `From ${sources}`], rows),
    more,
  ]);
}

// Only a file can bring a value that its column does not take.
function showInvalidValues() {
  const problems = [...review.records.values()].flatMap((record) => Object.entries(record.cells ?? {})
    .filter(([column, value]) => problemWith(value, column))
    .map(([column, value]) => `${placeOf(record)}, ${column}: “${value}” ${problemWith(value, column)}.`));
  byId("invalid").hidden = !problems.length;
  byId("invalid").textContent = `Correct or take back ${counted(problems.length, "value")} before you clean. ${problems.slice(0, 5).join(" ")}`;
}

// The command is offered only while its file holds what the page shows.
function showNextStep() {
  const notice = byId("next-step");
  const command = DATA.cleanCommand.replace(/(?<=\.decisions)\.json/, `${review.stamp ?? ""}.json`);
  notice.hidden = review.stamp === null;
  notice.classList.toggle("done", !unsavedCount());
  notice.querySelector("b").textContent = downloadName();
  notice.querySelector("code").textContent = byId("clean-command").textContent = command;
}

function showProgress() {
  const faults = DATA.faults.filter(({ fixes }) => fixes.length);
  const done = flaggedFindings().filter(isDecided).length + faults.filter(isSettled).length;
  const others = [...review.records.values()].filter((record) => decides(record) && !isFix(record) && !(FINDING_OF_ROW.get(record.row)?.rank < view.count));
  const [all, unsaved] = [view.count + faults.length, unsavedCount()];
  const more = others.length ? `, and ${others.length.toLocaleString("en")} more` : "";
  byId("progress").textContent = all || more ? `${done.toLocaleString("en")} of ${all.toLocaleString("en")} decided${more}` : "";
  byId("unsaved").textContent = unsaved ? `${counted(unsaved, "change")} not downloaded` : "";
  byId("unstored").hidden = isStored || !unsaved;
  byId("download").disabled = !review.records.size && !unsaved;
  byId("undo").disabled = !undoable.length;
  byId("undo").title = undoable.at(-1)?.label ?? "";
  byId("message").textContent = view.message;
}
