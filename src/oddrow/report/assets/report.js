// The wiring of the page: its controls, its keys, and its first drawing.

const ROW_KEYS = { d: "drop", k: "keep", f: "dismiss" };

function render() {
  showVerdicts();
  showList();
  showDetail();
  showConflicts();
  showLedger();
  showInvalidValues();
  showProgress();
  showNextStep();
}

function reveal(selected) {
  select(selected);
  detailPane.scrollIntoView({ block: "nearest" });
}

// Moves the selection by some steps, but not past an end of the list.
function move(steps) {
  const items = listedItems();
  const [first] = selectedFindings();
  const at = items.findIndex(({ finding, fault }) => (first ? finding === first : fault === view.selected?.fault));
  const from = view.selected?.findings && steps > 0 ? at - 1 : at;
  if (items.length) select(items[Math.max(0, Math.min(from + steps, items.length - 1))]);
}

// A key that settles the selected item moves on to the next. Corrections would then be lost out of
// sight, so in a row that is partly corrected, accepting is about the cells that are left.
function decideByKey(key) {
  const { finding, fault } = view.selected ?? {};
  const open = finding ? openSuspects(finding) : [];
  if (finding && key === "s") useSuggestions(finding);
  else if (open.length && key !== "d" && Object.keys(recordOf(finding).cells).length) keepCells(finding, open);
  else if (finding) decideRow(finding, ROW_KEYS[key]);
  else if (fault && (key !== "d" || fault.fixes[0]?.action === "drop")) decideFault(fault, "sd".includes(key));
  if (finding ? isDecided(finding) : fault && isSettled(fault)) move(1);
}

function onKey(event) {
  const { key, target, ctrlKey, metaKey, altKey, repeat } = event;
  if (target.matches("input[type=text], input[type=search]")) return key === "Escape" && target.blur();
  const steps = { ArrowDown: 1, ArrowUp: -1, ...(target.matches(".finding") && { Home: -Infinity, End: Infinity }) }[key];
  if (ctrlKey || metaKey ? key === "z" : key === "u" && !altKey) undo();
  else if (ctrlKey || metaKey || altKey) return;
  else if (steps && !target.matches("select, .cut")) move(steps);
  else if (key === "s" || key in ROW_KEYS) repeat || decideByKey(key);
  else return;
  event.preventDefault();
}

for (const slider of document.querySelectorAll(".slider")) {
  slider.querySelector("input").addEventListener("input", ({ target }) => moveCut(Number(target.value)));
  slider.querySelector(".reset-cut").addEventListener("click", () => moveCut(DATA.listed));
}
for (const id of ["search", "sort", "grouped", "open-only"]) byId(id).addEventListener("input", refilter);
byId("undo").addEventListener("click", undo);
byId("download").addEventListener("click", download);
byId("load").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", async ({ target }) => {
  for (const file of target.files) await load(file);
  target.value = "";
  byId("conflicts").scrollIntoView({ block: "nearest" });
});
byId("message").addEventListener("click", () => tell(""));
byId("column-search").addEventListener("input", showColumns);
byId("more-columns").addEventListener("click", () => { view.shown.set("columns", Infinity); showColumns(); });
isNarrow.addEventListener("change", render);
addEventListener("keydown", onKey);
addEventListener("beforeunload", (event) => !isStored && unsavedCount() && event.preventDefault());
addEventListener("storage", ({ key }) => { if (key === STORE) { restore(); render(); } });

restore();
refilter();
showCut();
if (DATA.method) draw(byId("method-plot"), () => DATA.method.figure);
