// The cut, the pictures that follow it, and the wiring of the page.

const FIRST_COLUMNS = 12;
const rankOfRow = new Map(DATA.findings.map((finding, rank) => [finding.row, rank]));
const columnCards = new Map();
let showsAllColumns = false;

function currentCut() {
  if (view.count === DATA.listed && DATA.listed === DATA.flagged) return DATA.cut;
  const [last, next] = [DATA.findings[view.count - 1], DATA.findings[view.count]];
  return last && next ? last.score / 2 + next.score / 2 : (last ?? next)?.score ?? DATA.cut;
}

// Rows with equal scores cross the cut together.
function moveCut(count) {
  const step = count < view.count ? -1 : 1;
  const splitsTie = () => count > 0 && DATA.findings[count]?.score === DATA.findings[count - 1].score;
  while (splitsTie()) count += step;
  view.count = count;
  showCut();
}

function showCut() {
  const words = `${counted(view.count, "row")}, cut at ${showScore(currentCut())}`;
  for (const slider of document.querySelectorAll(".slider")) {
    slider.querySelector("input").value = view.count;
    slider.querySelector("input").setAttribute("aria-valuetext", words);
    slider.querySelector("output").textContent = words;
    slider.querySelector(".reset-cut").hidden = view.count === DATA.listed;
  }
  showReview();
  draw(byId("map"), () => atCut(DATA.map.figure, true), selectRow);
  draw(byId("scores"), () => {
    const { data, layout } = atCut(DATA.scores);
    const [own] = layout.shapes;
    const line = { ...own.line, color: "#0072B2", dash: "solid" };
    const moved = { ...own, y0: currentCut(), y1: currentCut(), line, label: { ...own.label, text: "slider", textposition: "middle", xanchor: "center" } };
    return { data, layout: { ...layout, shapes: currentCut() === DATA.cut ? [own] : [own, moved] } };
  }, selectRow);
  showColumns();
}

// Keeps the marks of the rows that the slider flags. With `fades`, the others stay as ordinary points.
function atCut({ data, layout }, fades) {
  const part = (trace, isFlagged) => {
    const keep = (values) => Array.isArray(values)
      ? values.filter((_, at) => rankOfRow.get(trace.customdata[at]) < view.count === isFlagged)
      : values;
    const { x, y, customdata, hovertext, marker } = trace;
    const look = isFlagged ? { marker: { ...marker, symbol: keep(marker.symbol) } } : { marker: data[0].marker, showlegend: false };
    return { ...trace, x: keep(x), y: keep(y), customdata: keep(customdata), hovertext: keep(hovertext), ...look };
  };
  const split = (trace) => (fades ? [part(trace, false), part(trace, true)] : [part(trace, true)]);
  return { layout, data: data.flatMap((trace) => (trace.meta === "findings" ? split(trace) : [trace])) };
}

function selectRow(row) {
  if (!(rankOfRow.get(row) < view.count)) return;
  byId("search").value = "";
  byId("open-only").checked = false;
  view.verdict = null;
  showVerdicts();
  select(DATA.findings[rankOfRow.get(row)]);
  detailPane.scrollIntoView({ block: "nearest" });
}

function showVerdicts() {
  byId("verdicts").hidden = !view.count;
  byId("verdicts").replaceChildren(...Object.entries(VERDICTS).map(([verdict, words]) => {
    const count = flaggedFindings().filter((finding) => finding.verdict === verdict).length;
    const onclick = () => { view.verdict = view.verdict === verdict ? null : verdict; showReview(); };
    return make("button", { class: verdict, "data-key": verdict, "aria-pressed": view.verdict === verdict, onclick },
      make("b", {}, count.toLocaleString("en")), count === 1 || verdict === "unclear" ? words : `${words}s`);
  }));
}

function showReview() {
  keepingFocus(() => { showVerdicts(); showList(); });
  const [made, listed] = [madeDecisions().length, flaggedFindings().filter(decisionOn).length];
  const others = made > listed ? `, and ${made - listed} more` : "";
  byId("progress").textContent = view.count || made ? `${listed.toLocaleString("en")} of ${view.count.toLocaleString("en")} decided${others}` : "";
  byId("download").disabled = !made;
}

function showColumns() {
  const word = byId("column-search").value.toLowerCase();
  const found = DATA.columns.filter(({ name }) => name.toLowerCase().includes(word));
  const shown = showsAllColumns ? found : found.slice(0, FIRST_COLUMNS);
  byId("column-cards").replaceChildren(...shown.map(({ name, figure }) => {
    if (!columnCards.has(name)) {
      const plot = make("div", { class: "plot", role: "img", "aria-label": `Distribution of ${name}` });
      columnCards.set(name, make("div", { class: "card" }, make("div", { class: "line" }, make("h3", {}, name), make("span", { class: "score" })), plot));
    }
    const card = columnCards.get(name);
    const blamed = figure.data[1].customdata.filter((row) => rankOfRow.get(row) < view.count).length;
    card.querySelector(".score").textContent = blamed ? `blamed in ${counted(blamed, "row")}` : "";
    draw(card.lastChild, () => atCut(figure), selectRow);
    return card;
  }));
  byId("column-search").hidden = DATA.columns.length <= FIRST_COLUMNS;
  byId("more-columns").hidden = shown.length === found.length;
  byId("more-columns").textContent = `Show ${counted(found.length - shown.length, "more column")}`;
}

for (const slider of document.querySelectorAll(".slider")) {
  slider.querySelector("input").addEventListener("input", ({ target }) => moveCut(Number(target.value)));
  slider.querySelector(".reset-cut").addEventListener("click", () => { view.count = DATA.listed; showCut(); });
}
for (const id of ["search", "sort", "grouped", "open-only"]) byId(id).addEventListener("input", showList);
byId("list").addEventListener("keydown", onListKey);
byId("download").addEventListener("click", download);
byId("column-search").addEventListener("input", showColumns);
byId("more-columns").addEventListener("click", () => { showsAllColumns = true; showColumns(); });
isNarrow.addEventListener("change", showList);

readMarks();
showCut();
if (DATA.method) draw(byId("method-plot"), () => DATA.method.figure);
