// Draws each figure once Plotly has loaded and the figure is about to be seen.

const DATA = JSON.parse(document.getElementById("data").textContent);
const IS_TOUCHED = matchMedia("(pointer: coarse)").matches;
// On a touch screen a drag scrolls the page, until one of these buttons gives it to the figure.
const TOUCH_TOOLS = { displayModeBar: true, modeBarButtons: [["zoomIn2d", "zoomOut2d", "zoom2d", "pan2d", "resetScale2d"]] };
const PLOT_CONFIG = {
  responsive: true, displaylogo: false, showTips: false, modeBarButtons: [["resetScale2d", "toImage"]], ...(IS_TOUCHED && TOUCH_TOOLS),
};
const plotlyReady = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
const waiting = new Map();
const inView = new Set();

const viewWatcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) inView.add(target);
    else inView.delete(target);
    if (isIntersecting) paintSoon(target);
  }
}, { rootMargin: "200px" });

// `make` returns the figure. `onClick` gets the custom data of a clicked point.
function draw(element, make, onClick) {
  waiting.set(element, { make, onClick });
  viewWatcher.observe(element);
  if (inView.has(element)) paintSoon(element);
}

const paintSoon = (element) => plotlyReady.then(() => setTimeout(paint, 0, element));

function paint(element) {
  const job = waiting.get(element);
  if (!job || !element.offsetParent) return;
  waiting.delete(element);
  const { data, layout } = structuredClone(job.make());
  if (IS_TOUCHED) Object.assign(layout, { dragmode: false, modebar: { bgcolor: "transparent", color: "#566474" } });
  Plotly.react(element, data, layout, PLOT_CONFIG);
  element.removeAllListeners("plotly_click");
  if (job.onClick) element.on("plotly_click", ({ points }) => job.onClick(points[0].customdata));
}

// A figure is drawn for the screen's width. A view box lets the style sheet shrink it to the paper's.
const figureLayers = () => document.querySelectorAll(".main-svg");
addEventListener("beforeprint", () => {
  [...waiting.keys()].forEach(paint);
  for (const layer of figureLayers()) layer.setAttribute("viewBox", `0 0 ${layer.getAttribute("width")} ${layer.getAttribute("height")}`);
});
addEventListener("afterprint", () => figureLayers().forEach((layer) => layer.removeAttribute("viewBox")));
