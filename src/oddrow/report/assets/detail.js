// The selected row, group or fault: its reasons, its picture, and the controls that decide it.

let pictured = null;

function showDetail() {
  const { finding, findings, fault } = view.selected ?? {};
  const [head, body] = finding ? rowDetail(finding) : findings ? groupDetail(findings) : fault ? faultDetail(fault) : [];
  detailPane.hidden = !view.selected;
  fill(byId("detail-head"), head);
  fill(byId("detail-body"), body);
  // The rows of one event are decided over its picture.
  const picture = (finding ?? (view.selected?.group && findings[0].isStretch ? findings[0] : null))?.picture;
  byId("row-plot").hidden = !picture;
  if (!picture || pictured === picture) return;
  pictured = picture;
  const { data, layout, x } = DATA.backdrops[picture.backdrop];
  draw(byId("row-plot"), () => ({ data: [...data.map((trace) => ({ x, ...trace })), ...picture.marks], layout }));
}

const choiceLine = (label, ...controls) => make("div", { class: "choice", "data-key": label }, make("span", {}, label), make("div", {}, controls));
const choiceButton = (text, isPressed, act) => button(text, act, { "aria-pressed": Boolean(isPressed) });
const newValue = (value, column) => make("b", { class: "new" }, typedForm(value, column) || "empty");
const changeOf = (column, old, value) => make("div", {}, `${column}: `, old !== undefined && `${old || "empty"} → `, newValue(value, column));

function noteLine(records) {
  const oninput = ({ target }) => writeNote(records, target.value.toWellFormed());
  return choiceLine("Note",
    make("input", { type: "text", value: records[0].note, placeholder: "Why, for the audit log", "aria-label": "Note", oninput }),
    button("Take back", () => takeBack(records), { disabled: records.every(isEmpty) ? "" : null }));
}

function rowDetail(finding) {
  const record = recordOf(finding);
  const suspects = new Map(finding.suspects.map((suspect) => [suspect.column, suspect]));
  const columns = new Set([...suspects.keys(), ...view.added, ...outcomeOf(finding.row).cells.keys()]);
  const others = finding.shown.map((at) => DATA.names[at]).filter((column) => !columns.has(column));
  const onchange = ({ target }) => {
    view.added = [...columns, others[target.selectedIndex - 1]];
    target.selectedIndex = 0;
    render();
  };
  const action = (name, text) => choiceButton(text, record.action === name, () => decideRow(finding, name));
  const head = [
    make("div", { class: "line" },
      make("h3", {}, capital(finding.place)),
      finding.label && make("span", { class: "soft" }, finding.label),
      verdictTag(finding.verdict),
      finding.score <= DATA.cut && tag("unclear", "under the scan's cut"),
      make("span", { class: "score" }, `score ${showScore(finding.score)}`)),
    aside(finding.evidence),
    make("div", { class: "decide", "data-key": finding.row },
      [...columns].map((column) => cellControls(finding, column, suspects.get(column))),
      choiceLine("This row",
        action("drop", "Error: drop"), action("keep", "Finding: keep"), action("dismiss", "False alarm"),
        suggestionsIn(finding.suspects).length > 1 && button("Use all suggestions", () => useSuggestions(finding)),
        others.length > 0 && make("select", { "aria-label": "Change another cell", onchange },
          ["Another cell…", ...others].map((column) => make("option", {}, column)))),
      noteLine([record])),
  ];
  return [head, comparison(finding)];
}

function cellControls(finding, column, suspect) {
  const { own, cells } = outcomeOf(finding.row);
  const value = cells.get(column);
  const typed = view.typed?.row === finding.row && view.typed.column === column ? view.typed.text : null;
  const offered = value ?? suspect?.suggestion ?? "";
  const set = () => (typed ? typeInCell(finding, column, typed) : typed === null && offered && setCell(finding, column, offered));
  const box = make("input", {
    type: "text", value: typed ?? typedForm(offered, column), placeholder: "New value", "aria-label": `New value of ${column}`,
    "aria-invalid": Boolean(typed && readValue(typed, column).problem),
    oninput: ({ target }) => typeInCell(finding, column, target.value),
    onkeydown: ({ key, target, isComposing }) => { if (key === "Enter" && !isComposing) { set(); target.blur(); } },
  });
  const isOneOfSeveral = Boolean(suspect) && finding.suspects.length > 1;
  return make("div", { class: "cell", "data-key": column, "data-column": column },
    suspect && make("p", { class: "reason" }, suspect.reason, " ", isOneOfSeveral && verdictTag(suspect.verdict)),
    choiceLine(column, box,
      choiceButton("Set value", value, set),
      choiceButton("Blank cell", value === "", () => setCell(finding, column, "")),
      isOneOfSeveral && choiceButton("Cell is right", own.kept.includes(column), () => setCell(finding, column, KEEP))),
    make("p", { class: "outcome small", role: "status" }, cellOutcome(finding, column, typed, suspect?.suggestion ?? null)));
}

// What the cleaned file will hold, in full, since the box may be too small to show it.
function cellOutcome(finding, column, typed, suggestion) {
  const { own, isDropped, cells } = outcomeOf(finding.row);
  const value = cells.get(column);
  const text = typed ?? typedForm(value ?? "", column);
  const { problem, reading } = text ? readValue(text, column) : {};
  const refusal = problem && make("span", { class: "problem" }, `${capital(finding.place)}: “${text}” ${problem}. `);
  if (isDropped) return [refusal, `The row is dropped${own.action === "drop" ? "" : ", with those that share its fault"}.`];
  if (value === undefined) {
    const isOffered = typed === null && suggestion !== null && !own.kept.includes(column);
    return [refusal, "The cell stays as it is.", isOffered && [" Suggested: ", make("b", {}, typedForm(suggestion, column) || "empty")]];
  }
  const isShared = !Object.hasOwn(own.cells, column);
  return [refusal, "Becomes ", newValue(value, column), isShared ? ", with the rows that share its fault. " : ". ", reading];
}

function comparison(finding) {
  const suspects = finding.suspects.map(({ column }) => column);
  const rows = finding.shown.map((column, at) => {
    const [name, text] = [DATA.names[column], finding.cells[at]];
    const isMarked = finding.isBesideTwin ? text !== finding.beside[0].cells[at] : suspects.includes(name);
    return [name, isMarked ? make("mark", {}, text || "empty") : text, ...finding.beside.map(({ cells }) => cells[at])];
  });
  const leaving = DATA.columns.length > 1 ? `, leaving ${suspects.slice(0, 3).join(", ")}${suspects.length > 3 ? " and more" : ""} aside` : "";
  return [
    aside(
      finding.isBesideTwin ? "Beside the row that it repeats. Cells that differ are marked." : `Beside the nearest ordinary rows${DATA.isThinned ? " in a sample" : ""}${leaving}.`,
      finding.shown.length < DATA.names.length && ` ${finding.shown.length} of ${counted(DATA.names.length, "column")} are shown.`),
    grid(["Column", "This row", ...finding.beside.map(({ place }) => capital(place))], rows),
  ];
}

function groupDetail(findings) {
  const open = findings.filter((finding) => !isDecided(finding));
  const made = findings.map(recordOf).filter(decides);
  // A button with nothing to do keeps its place.
  const choice = (name, text) => button(text, () => decideGroup(findings, name, byId("group-note").value.trim().toWellFormed()),
    { disabled: groupRecords(findings, name).length ? null : "" });
  const head = [
    make("h3", {}, view.selected.group ? findings[0].cause : "All listed rows"),
    aside(`${counted(findings.length, "row")}, ${open.length.toLocaleString("en")} undecided. A choice here leaves earlier decisions and notes as they are.`),
    make("div", { class: "decide", "data-key": `group ${view.selected.group}` },
      choiceLine("Note", make("input", { type: "text", id: "group-note", placeholder: "Why; write it before you choose", "aria-label": "Note for the group" })),
      choiceLine("Errors", choice("suggest", "Use the suggestions"), choice("blank", "Blank the suspect cells"), choice("drop", "Drop the rows")),
      choiceLine("Not errors", choice("keep", "Findings: keep"), choice("dismiss", "False alarms")),
      made.length > 0 && choiceLine("Decided", button(`Take back ${counted(made.length, "decision")}`, () => takeBack(made)))),
  ];
  const [shown, more] = opened("rows of group", findings.toSorted((a, b) => a.row - b.row), PAGE, "row");
  const rows = shown.map((finding) => [
    [capital(finding.place), finding.label && aside(finding.label)],
    finding.suspects.map(({ column, suggestion }) =>
      make("div", {}, make("mark", {}, `${column}: ${cellOf(finding, column) || "empty"}`), suggestion !== null && ` → ${typedForm(suggestion, column) || "empty"}`)),
    [decisionTag(finding), [...outcomeOf(finding.row).cells].map(([column, value]) => changeOf(column, undefined, value))],
  ]);
  return [head, [grid(["Where", "Suspect cells → suggestion", "Decision"], rows), more]];
}

function faultDetail(fault) {
  const records = recordsOfFault(fault);
  const isApplied = records.every((record, at) => record.action === fault.fixes[at].action);
  const head = [
    make("h3", {}, capital(fault.remedy)),
    make("p", { class: "reason" }, fault.message),
    records.length
      ? make("div", { class: "decide", "data-key": `fault ${DATA.faults.indexOf(fault)}` },
        choiceLine("All of them",
          choiceButton("Error: apply", isApplied, () => decideFault(fault, true)),
          choiceButton("Leave as it is", records.every(({ action }) => action === "dismiss"), () => decideFault(fault, false))),
        noteLine(records))
      : make("p", { class: "notice" }, "The page has no room for this fault's rows. In Python, ", make("code", {}, "result.review().fix(issue)"), " settles it."),
  ];
  const rows = fault.preview.map((line) => [capital(line.place), [line.column && `${line.column}: `, line.old || "empty"], previewed(line)]);
  const some = rows.length < fault.count ? `${rows.length.toLocaleString("en")} of the ${fault.count.toLocaleString("en")} changes` : "Every change";
  return [head, [aside(`${some}. ${fault.preview[0]?.column === null ? "A row that you accept stays" : "A row's own decision comes first"}.`), grid(["Where", "Now", "With the remedy"], rows)]];
}

function previewed({ row, column, new: value }) {
  const own = recordOf({ row });
  if (own.action === "drop") return "dropped, by its own decision";
  if (column === null ? accepts(own) : own.kept.includes(column)) return "stays, by its own decision";
  if (column === null) return make("b", { class: "new" }, "dropped");
  return Object.hasOwn(own.cells, column) ? [newValue(own.cells[column], column), ", by its own decision"] : newValue(value, column);
}
