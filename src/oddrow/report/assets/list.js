// The list of findings: filtered, sorted and grouped by cause.

const FIRST_OF_GROUP = 4;
const PAGE = 100;
// `count` is how many of the findings, strangest first, the slider flags.
const view = { count: DATA.listed, verdict: null, finding: null, group: null, opened: new Map(), groups: PAGE };
const isNarrow = matchMedia("(max-width: 900px)");
const detailPane = byId("detail");

const flaggedFindings = () => DATA.findings.slice(0, view.count);
const groupKey = (finding) => (byId("grouped").checked ? `${finding.verdict} ${finding.cause}` : "");
const verdictRank = (finding) => Object.keys(VERDICTS).indexOf(finding.verdict);

function matches(finding, words) {
  if (view.verdict && finding.verdict !== view.verdict) return false;
  if (byId("open-only").checked && decisionOn(finding)) return false;
  if (!words.length) return true;
  const { place, label, cause, reason, cells, verdict } = finding;
  const text = [place, label, cause, reason, VERDICTS[verdict], noteOn(finding), ...cells].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

function listedGroups() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const findings = flaggedFindings().filter((finding) => matches(finding, words));
  const order = byId("sort").value;
  if (order === "row") findings.sort((a, b) => a.row - b.row);
  if (order === "verdict") findings.sort((a, b) => verdictRank(a) - verdictRank(b));
  const groups = new Map();
  for (const finding of findings) {
    if (!groups.has(groupKey(finding))) groups.set(groupKey(finding), []);
    groups.get(groupKey(finding)).push(finding);
  }
  return order === "size" ? new Map([...groups].sort((a, b) => b[1].length - a[1].length)) : groups;
}

function decisionTag(finding) {
  const decision = decisionOn(finding);
  return decision && make("span", { class: "tag decided" }, `✓ ${ACTIONS[decision.action]}`);
}

function findingItem(finding, isGrouped) {
  const isCurrent = finding === view.finding;
  const cells = blamedNames(finding).slice(0, 3).map((name, at) => make("mark", {}, `${name}: ${finding.cells[at] || "empty"}`));
  const attributes = { class: "finding", "data-key": `row ${finding.row}`, "data-row": finding.row, "aria-current": isCurrent };
  return make("button", { ...attributes, tabindex: isCurrent || !view.finding ? 0 : -1, onclick: () => select(finding) },
    make("span", { class: "line" },
      make("b", {}, capital(finding.place)),
      finding.label && make("span", { class: "soft" }, finding.label),
      cells,
      !isGrouped && verdictTag(finding.verdict),
      decisionTag(finding),
      make("span", { class: "score" }, showScore(finding.score))),
    make("span", { class: "reason" }, finding.reason));
}

function groupItems(key, findings, isAlone) {
  const first = isAlone || DATA.listed <= 25 ? PAGE : FIRST_OF_GROUP;
  const count = Math.max(view.opened.get(key) ?? first, findings.indexOf(view.finding) + 1);
  const items = findings.slice(0, count).map((finding) => findingItem(finding, key));
  if (key || findings.length > 1) {
    const review = { class: "link", "data-key": `group ${key}`, onclick: () => select(null, key) };
    items.unshift(make("div", { class: key === view.group ? "group selected" : "group" },
      make("h3", {}, key ? findings[0].cause : "All listed rows"),
      findings.length > 1 && make("button", review, `Decide all ${findings.length.toLocaleString("en")}`),
      key && verdictTag(findings[0].verdict)));
  }
  if (findings.length > count) {
    items.push(moreButton(key, `Show more (${counted(findings.length - count, "row")})`, () => view.opened.set(key, count + PAGE)));
  }
  return items;
}

function moreButton(key, text, open) {
  const onclick = () => { open(); keepingFocus(showList); };
  return make("div", { class: "more" }, make("button", { class: "link", "data-key": `more ${key}`, onclick }, text));
}

function emptyList() {
  if (view.count) return make("p", { class: "empty soft" }, "No flagged row matches.");
  const count = Math.min(10, DATA.findings.length);
  return make("div", { class: "empty" },
    make("p", {}, DATA.listed ? "The cut is above every row." : "No row lies above the cut."),
    count > 0 && make("button", { onclick: () => moveCut(count) }, `Show the ${count} strangest anyway`));
}

function showList() {
  const groups = listedGroups();
  const listed = [...groups.values()].flat();
  if (!groups.has(view.group)) view.group = null;
  if (view.group === null && !listed.includes(view.finding)) view.finding = listed[0] ?? null;
  const own = view.finding ? [...groups.keys()].indexOf(groupKey(view.finding)) : 0;
  const shown = [...groups].slice(0, Math.max(view.groups, own + 1));
  const items = shown.flatMap(([key, findings]) => groupItems(key, findings, groups.size === 1));
  if (shown.length < groups.size) {
    items.push(moreButton("groups", `Show more (${counted(groups.size - shown.length, "cause")})`, () => (view.groups += PAGE)));
  }
  byId("list").replaceChildren(...(items.length ? items : [emptyList()]));
  // On a narrow screen the detail opens below its row.
  const current = byId("list").querySelector("[aria-current=true], .selected");
  if (isNarrow.matches && current) current.after(detailPane);
  else if (detailPane.parentNode !== byId("findings")) byId("findings").append(detailPane);
  showDetail(view.finding, groups.get(view.group));
}

function select(finding, group = null) {
  Object.assign(view, { finding, group });
  keepingFocus(showList);
  detailPane.scrollTop = 0;
  byId("list").querySelector("[aria-current=true], .selected")?.scrollIntoView({ block: "nearest" });
}

function onListKey(event) {
  if (!event.target.matches(".finding") || event.ctrlKey || event.metaKey || event.altKey) return;
  const listed = [...listedGroups().values()].flat();
  const own = listed.find((finding) => finding.row === Number(event.target.dataset.row));
  const at = listed.indexOf(own);
  const choice = { s: "suggest", d: "drop", k: "keep", f: "dismiss", u: "undo" }[event.key];
  const moves = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: listed.length - 1 };
  if (!choice && !(event.key in moves)) return;
  event.preventDefault();
  if (choice) decide([own], CHOICES[choice]);
  const next = listed[choice ? at + Boolean(decisionOn(own)) : moves[event.key]];
  if (next) select(next);
  byId("list").querySelector("[aria-current=true]")?.focus();
}
