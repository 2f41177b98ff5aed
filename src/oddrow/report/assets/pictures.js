// The cut, and the pictures that follow it.

const FIRST_COLUMNS = 12;
const columnCards = new Map();

const isFlagged = (row) => FINDING_OF_ROW.get(row)?.rank < view.count;
const revealRow = (row) => isFlagged(row) && reveal({ finding: FINDING_OF_ROW.get(row) });

function currentCut() {
  if (view.count === DATA.listed && DATA.listed === DATA.flagged) return DATA.cut;
  const [last, next] = [DATA.findings[view.count - 1], DATA.findings[view.count]];
  return last && next ? last.score / 2 + next.score / 2 : (last ?? next)?.score ?? DATA.cut;
}

// Rows with equal scores cross the cut together.
function moveCut(count) {
  const step = count < view.count ? -1 : 1;
  const splitsTie = () => count > 0 && count !== DATA.listed && DATA.findings[count]?.score === DATA.findings[count - 1].score;
  while (splitsTie()) count += step;
  view.count = count;
  refilter();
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
  draw(byId("map"), () => atCut(DATA.map.figure, true), revealRow);
  draw(byId("scores"), () => {
    const { data, layout } = atCut(DATA.scores);
    const [own] = layout.shapes;
    const line = { ...own.line, color: "#0072B2", dash: "solid" };
    const moved = { ...own, y0: currentCut(), y1: currentCut(), line, label: { ...own.label, text: "slider", textposition: "middle", xanchor: "center" } };
    return { data, layout: { ...layout, shapes: currentCut() === DATA.cut ? [own] : [own, moved] } };
  }, revealRow);
  showColumns();
}

// Keeps the marks of the rows that the slider flags. With `fades`, the others stay as ordinary
// points, which take no clicks.
function atCut({ data, layout }, fades) {
  const part = (trace, flags) => {
    const keep = (values) => (Array.isArray(values) ? values.filter((_, at) => isFlagged(trace.customdata[at]) === flags) : values);
    const { x, y, customdata, hovertext, marker } = trace;
    const look = flags ? { marker: { ...marker, symbol: keep(marker.symbol) } } : { marker: data[0].marker, showlegend: false, hoverinfo: "skip" };
    return { ...trace, x: keep(x), y: keep(y), customdata: keep(customdata), hovertext: keep(hovertext), ...look };
  };
  const split = (trace) => (fades ? [part(trace, false), part(trace, true)] : [part(trace, true)]);
  return { layout, data: data.flatMap((trace) => (trace.meta === "findings" ? split(trace) : [trace])) };
}

function showColumns() {
  const word = byId("column-search").value.toLowerCase();
  const found = DATA.columns.filter(({ name }) => name.toLowerCase().includes(word));
  const shown = found.slice(0, view.shown.get("columns") ?? FIRST_COLUMNS);
  byId("column-cards").replaceChildren(...shown.map(({ name, figure }) => {
    if (!columnCards.has(name)) {
      const plot = make("div", { class: "plot", role: "img", "aria-label": `Distribution of ${name}` });
      columnCards.set(name, make("div", { class: "card" }, make("div", { class: "line" }, make("h3", {}, name), make("span", { class: "score" })), plot));
    }
    const card = columnCards.get(name);
    const marked = figure.data[1].customdata.filter(isFlagged).length;
    card.querySelector(".score").textContent = marked ? `suspect in ${counted(marked, "row")}` : "";
    draw(card.lastChild, () => atCut(figure), revealRow);
    return card;
  }));
  byId("column-search").hidden = DATA.columns.length <= FIRST_COLUMNS;
  byId("more-columns").hidden = shown.length === found.length;
  byId("more-columns").textContent = `Show ${counted(found.length - shown.length, "more column")}`;
}
