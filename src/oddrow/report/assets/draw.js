// Draws each figure once Plotly has loaded and the figure is about to be seen.

const DATA = JSON.parse(document.getElementById("data").textContent);
const PLOT_CONFIG = { responsive: true, displaylogo: false, showTips: false, modeBarButtons: [["resetScale2d", "toImage"]] };
const plotlyReady = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
const waiting = new Map();
const inView = new Set();

const viewWatcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) inView.add(target);
    else inView.delete(target);
    if (isIntersecting) paint(target);
  }
}, { rootMargin: "200px" });

// `make` returns the figure. `onClick` gets the custom data of a clicked point.
function draw(element, make, onClick) {
  waiting.set(element, { make, onClick });
  viewWatcher.observe(element);
  if (inView.has(element)) paint(element);
}

async function paint(element) {
  await plotlyReady;
  await new Promise((resolve) => setTimeout(resolve));
  const job = waiting.get(element);
  if (!job) return;
  waiting.delete(element);
  const { data, layout } = structuredClone(job.make());
  // On a touch screen, dragging must scroll the page.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  await Plotly.react(element, data, layout, PLOT_CONFIG);
  element.removeAllListeners("plotly_click");
  if (job.onClick) element.on("plotly_click", ({ points }) => job.onClick(points[0].customdata));
}

addEventListener("beforeprint", () => {
  for (const { 0: element, 1: job } of [...waiting]) {
    const { data, layout } = structuredClone(job.make());
    if (element.offsetParent) Plotly.react(element, data, layout, PLOT_CONFIG);
  }
});
