// Elements are built from nodes and never from markup, so users' text stays text.

const byId = (id) => document.getElementById(id);

function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const showScore = (score) =>
  Math.abs(score) >= 1e6 ? score.toExponential(1) : score.toLocaleString("en", { maximumSignificantDigits: 3 });

const VERDICTS = { likely_error: "likely error", unclear: "unclear", possible_finding: "possible finding" };
const verdictTag = (verdict) => make("span", { class: `tag ${verdict}` }, VERDICTS[verdict]);

// Drawing a part again replaces its elements; keyboard focus returns to the one with the same key.
function keepingFocus(change) {
  const key = document.activeElement?.dataset.key;
  change();
  if (key === undefined || document.activeElement?.dataset.key === key) return;
  const keyed = [...document.querySelectorAll("[data-key]")];
  const next = keyed.find((element) => element.dataset.key === key) ?? document.querySelector("[aria-current=true]");
  next?.focus({ preventScroll: true });
}
