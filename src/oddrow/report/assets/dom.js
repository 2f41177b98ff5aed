// Elements are built from nodes and never from markup, so users' text stays text.

const byId = (id) => document.getElementById(id);
const nodesOf = (children) =>
  children.flat(Infinity).filter(Boolean).map((child) => (child instanceof Node ? child : new Text(child)));

// Handlers and the value of a box are properties; an attribute that is null is left out.
function make(tag, attributes = {}, ...children) {
  const element = Object.assign(document.createElement(tag), { properties: {} });
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on") || name === "value") element.properties[name] = element[name] = value;
    else if (value !== null) element.setAttribute(name, value);
  }
  element.append(...nodesOf(children));
  return element;
}

// Gives an element these children. One with the tag and `data-key` of an old child is copied onto
// that child, so that focus, the caret and a click in progress survive.
function fill(parent, ...children) {
  const kindOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key}`;
  const spare = Map.groupBy(parent.childNodes, kindOf);
  const wanted = nodesOf(children).map((node) => {
    const old = spare.get(kindOf(node))?.shift();
    return old && old !== node ? copyOnto(old, node) : node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function copyOnto(old, node) {
  if (node instanceof Text) return Object.assign(old, { data: node.data });
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const [name, value] of Object.entries(node.properties)) if (old[name] !== value) old[name] = value;
  fill(old, ...node.childNodes);
  return old;
}

// The second click of a double click is ignored, since another button may by then lie under it.
function button(text, act, attributes = {}) {
  return make("button", { "data-key": text, onclick: ({ detail }) => detail < 2 && act(), ...attributes }, text);
}

function grid(headings, rows) {
  return make("div", { class: "scroll", tabindex: 0 }, make("table", {},
    make("thead", {}, make("tr", {}, headings.map((text) => make("th", { scope: "col" }, text)))),
    make("tbody", {}, rows.map(([first, ...cells]) =>
      make("tr", {}, make("th", { scope: "row" }, first), cells.map((cell) => make("td", {}, cell)))))));
}

const tag = (kind, text) => make("span", { class: `tag ${kind}` }, text);
const aside = (...words) => make("p", { class: "soft small" }, words);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const showScore = (score) =>
  Math.abs(score) >= 1e6 ? score.toExponential(1) : score.toLocaleString("en", { maximumSignificantDigits: 3 });

const VERDICTS = { likely_error: "likely error", unclear: "unclear", possible_finding: "possible finding" };
const verdictTag = (verdict) => tag(verdict, VERDICTS[verdict]);
