// The selected row or group: its reason, its picture, and the controls that decide it.

const rowPlot = byId("row-plot");
const [detailHead, detailBody] = [byId("detail-head"), byId("detail-body")];
const addedCells = new Map();
let pictured = null;

function showDetail(finding, group) {
  detailPane.hidden = !finding && !group;
  rowPlot.hidden = !finding;
  if (group) showGroup(group);
  else if (finding) showRow(finding);
}

function choiceButton(key, text, isPressed, onclick) {
  return make("button", { "data-key": key, "aria-pressed": Boolean(isPressed), onclick }, text);
}

const choiceLine = (label, ...controls) => make("div", { class: "choice" }, make("span", { title: label }, label), controls);

function showRow(finding) {
  detailHead.replaceChildren(
    make("div", { class: "line" },
      make("h3", {}, capital(finding.place)),
      finding.label && make("span", { class: "soft" }, finding.label),
      verdictTag(finding.verdict),
      finding.score <= DATA.cut && make("span", { class: "tag unclear" }, "under the scan's cut"),
      decisionTag(finding),
      make("span", { class: "score" }, `score ${showScore(finding.score)}`)),
    make("p", { class: "reason" }, finding.reason),
    make("p", { class: "soft small" }, finding.evidence));
  detailBody.replaceChildren(rowControls(finding), ...comparison(finding));
  if (pictured === finding) return;
  pictured = finding;
  const { data, layout } = DATA.backdrops[finding.picture.backdrop];
  draw(rowPlot, () => ({ data: [...data, ...finding.picture.marks], layout }));
}

function rowControls(finding) {
  const decision = decisionOn(finding);
  const toggle = (action, text) => {
    const isPressed = decision?.action === action;
    return choiceButton(action, text, isPressed, () => decide([finding], CHOICES[isPressed ? "undo" : action]));
  };
  const note = make("input", {
    type: "text", "data-key": "note", value: noteOn(finding), placeholder: "Why, for the audit log", "aria-label": "Note",
    oninput: () => { mark(finding, { note: note.value }); storeMarks(); },
  });
  const proposed = new Map(Object.entries(suggested(finding)));
  const first = proposed.size ? proposed.keys() : [blamedNames(finding)[0]];
  const names = new Set([...first, ...(addedCells.get(finding) ?? []), ...Object.keys(decision?.cells ?? {})]);
  const others = namesOf(finding.shown).filter((name) => !names.has(name));
  const onchange = ({ target }) => {
    addedCells.set(finding, [...names, others[target.selectedIndex - 1]]);
    keepingFocus(() => showRow(finding));
  };
  const another = make("select", { "data-key": "another", "aria-label": "Change another cell", onchange },
    ["Another cell…", ...others].map((name) => make("option", {}, name)));
  return make("div", { class: "decide" },
    [...names].map((name) => cellControls(finding, name, proposed.get(name))),
    choiceLine("This row",
      proposed.size > 1 && choiceButton("suggest", "Use all suggestions", false, () => decide([finding], CHOICES.suggest)),
      toggle("drop", "Error: drop"), toggle("keep", "Finding: keep"), toggle("dismiss", "False alarm"), others.length > 0 && another),
    choiceLine("Note", note));
}

// A pressed button takes its change back. Typing in a cell that is already set updates it.
function cellControls(finding, name, proposal) {
  const changes = () => new Map(Object.entries(decisionOn(finding)?.cells ?? {}));
  const current = changes().get(name);
  const change = (text) => {
    const cells = changes();
    if (cells.get(name) === text) cells.delete(name);
    else cells.set(name, text);
    decide([finding], () => cellChange(Object.fromEntries(cells)));
  };
  const input = make("input", {
    type: "text", "data-key": `value ${name}`, value: current || proposal || "", placeholder: "New value", "aria-label": `New value of ${name}`,
    oninput: () => setButton.setAttribute("aria-pressed", Boolean(current) && input.value === current),
    onkeydown: ({ key }) => key === "Enter" && input.value !== current && setButton.click(),
  });
  const setButton = choiceButton(`set ${name}`, "Set value", current, () => (input.value ? change(input.value) : input.focus()));
  return choiceLine(name, input, setButton, choiceButton(`blank ${name}`, "Blank cell", current === "", () => change("")));
}

function comparison(finding) {
  const cell = (text, isBlamed) => make("td", { title: text }, isBlamed ? make("mark", {}, text || "empty") : text);
  const rows = namesOf(finding.shown).map((name, at) => make("tr", {},
    make("th", { scope: "row", title: name }, name),
    cell(finding.cells[at], at < finding.blamed),
    finding.nearest.map((other) => cell(other[at + 1]))));
  const headings = ["Column", "This row", ...finding.nearest.map(([place]) => capital(place))];
  const aside = DATA.columns.length > 1 ? `, leaving ${blamedNames(finding)[0]} aside` : "";
  const some = finding.shown.length < DATA.names.length ? ` ${finding.shown.length} of ${counted(DATA.names.length, "column")} are shown.` : "";
  return [
    make("p", { class: "soft small" }, `Beside the nearest ordinary rows${DATA.isThinned ? " in a sample" : ""}${aside}.${some}`),
    make("div", { class: "scroll", tabindex: 0 }, make("table", {},
      make("thead", {}, make("tr", {}, headings.map((text) => make("th", { scope: "col" }, text)))),
      make("tbody", {}, rows))),
  ];
}

// A group's buttons leave alone the rows that are already decided.
function showGroup(findings) {
  const open = findings.filter((finding) => !decisionOn(finding));
  const done = findings.filter(decisionOn);
  const note = make("input", { type: "text", placeholder: "Why, for the audit log", "aria-label": "Note for the group" });
  const button = (choice, text, rows = open) =>
    rows.length > 0 && choiceButton(`all ${choice}`, text, false, () => decide(rows, CHOICES[choice], note.value));
  const fixable = open.filter((finding) => finding.suggestions.length);
  detailHead.replaceChildren(
    make("h3", {}, view.group ? findings[0].cause : "All listed rows"),
    make("p", { class: "soft" }, `${counted(findings.length, "row")}, ${open.length.toLocaleString("en")} undecided. A choice here applies to the undecided ones.`));
  const row = (finding) => make("tr", {},
    make("th", { scope: "row" }, capital(finding.place)),
    make("td", {}, make("mark", {}, `${blamedNames(finding)[0]}: ${finding.cells[0] || "empty"}`)),
    make("td", {}, Object.entries(suggested(finding)).map(([name, text]) => `${name}: ${text || "empty"}`).join(", ")),
    make("td", {}, decisionTag(finding)));
  detailBody.replaceChildren(
    make("div", { class: "decide" },
      open.length > 0 && [
        choiceLine("Note", note),
        choiceLine("Errors", button("suggest", `Use ${counted(fixable.length, "suggestion")}`, fixable), button("blank", "Blank the blamed cell"), button("drop", "Drop the rows")),
        choiceLine("Not errors", button("keep", "Findings: keep"), button("dismiss", "False alarms")),
      ],
      done.length > 0 && choiceLine("Decided", button("undo", `Undo ${counted(done.length, "decision")}`, done))),
    make("div", { class: "scroll", tabindex: 0 }, make("table", {},
      make("thead", {}, make("tr", {}, ["Where", "Blamed cell", "Suggestion", "Decision"].map((text) => make("th", { scope: "col" }, text)))),
      make("tbody", {}, findings.slice(0, PAGE).map(row)))));
}
