// The list: shared faults, then the findings, filtered, sorted and grouped by cause.

const FIRST_OF_GROUP = 4;
const SHORT_LIST = 25;
const PAGE = 100;
const isNarrow = matchMedia("(max-width: 900px)");
const detailPane = byId("detail");

const flaggedFindings = () => DATA.findings.slice(0, view.count);
const groupKey = (finding) => (byId("grouped").checked ? `${finding.verdict} ${finding.cause}` : "");
const verdictRank = (finding) => Object.keys(VERDICTS).indexOf(finding.verdict);
const cellOf = (finding, column) => finding.cells[finding.shown.indexOf(COLUMN_AT.get(column))];
const selectedFindings = () => view.selected?.findings ?? [view.selected?.finding].filter(Boolean);

function hasWords(...texts) {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  return words.every((word) => texts.some((text) => text.toLowerCase().includes(word)));
}

function passesFilters({ finding, fault }) {
  if (view.verdict && (finding?.verdict ?? "likely_error") !== view.verdict) return false;
  if (byId("open-only").checked && (fault ? isSettled(fault) : isDecided(finding))) return false;
  if (fault) return hasWords(fault.message, fault.remedy);
  const { place, label, cause, reason, cells, verdict } = finding;
  return finding.rank < view.count && hasWords(place, label, cause, reason, VERDICTS[verdict], recordOf(finding).note, ...cells);
}

// What is selected stays listed whatever is decided, so the panel never moves under the reader.
const listedFaults = () => DATA.faults.filter((fault) => fault === view.selected?.fault || passesFilters({ fault }));

function listedGroups() {
  const selected = new Set(selectedFindings());
  const findings = DATA.findings.filter((finding) => selected.has(finding) || passesFilters({ finding }));
  const order = byId("sort").value;
  if (order === "row") findings.sort((a, b) => a.row - b.row);
  if (order === "verdict") findings.sort((a, b) => verdictRank(a) - verdictRank(b));
  const groups = Map.groupBy(findings, groupKey);
  if (order !== "size") return groups;
  const sizes = Map.groupBy(flaggedFindings(), groupKey);
  return new Map([...groups].sort(([a], [b]) => (sizes.get(b)?.length ?? 0) - (sizes.get(a)?.length ?? 0)));
}

const listedItems = () =>
  [...listedFaults().map((fault) => ({ fault })), ...[...listedGroups().values()].flat().map((finding) => ({ finding }))];

function select(selected, message = "") {
  Object.assign(view, { selected, message, typed: null, added: [] });
  const hadFocus = document.activeElement.matches(".finding");
  render();
  detailPane.scrollTop = 0;
  const current = byId("list").querySelector("[aria-current=true]");
  current?.scrollIntoView({ block: "nearest" });
  if (hadFocus) current?.focus({ preventScroll: true });
}

// After a change of the cut or a filter, the selection stays only if it still belongs in the list.
function refilter() {
  const { selected } = view;
  view.selected = null;
  const findings = listedGroups().get(selected?.group);
  if (findings) view.selected = { group: selected.group, findings };
  else if (selected && !selected.findings && passesFilters(selected)) view.selected = selected;
  else Object.assign(view, { selected: listedItems()[0] ?? null, typed: null, added: [] });
  render();
}

function decisionTag(finding) {
  const { own, isDropped, cells } = outcomeOf(finding.row);
  const [open, all] = [openSuspects(finding).length, finding.suspects.length];
  if ([...cells].some(([column, value]) => problemWith(value, column))) return tag("likely_error", "value not valid");
  if (open) return (open < all || decides(own)) && tag("unclear", `${open} of ${all} cells open`);
  const action = isDropped ? "drop" : accepts(own) || !cells.size ? own.action : [...cells.values()].some(Boolean) ? "set" : "blank";
  return tag("decided", `✓ ${ACTIONS[action]}`);
}

function faultTag(fault) {
  const isApplied = recordsOfFault(fault).some((record) => record.action !== "dismiss");
  return isSettled(fault) && tag("decided", isApplied ? "✓ applied" : "✓ left as it is");
}

// On a narrow screen the detail opens below its item.
const withDetail = (element, isCurrent) => [element, isCurrent && isNarrow.matches && detailPane];

function listItem(item, isCurrent, attributes, line, reason) {
  const look = { class: "finding", "aria-current": isCurrent, tabindex: isCurrent || view.selected?.findings ? 0 : -1 };
  return withDetail(make("button", { ...look, ...attributes, onclick: () => select(item) },
    make("span", { class: "line" }, line), make("span", { class: "reason" }, reason)), isCurrent);
}

function faultItem(fault) {
  const at = DATA.faults.indexOf(fault);
  const line = [make("b", {}, capital(fault.remedy)), faultTag(fault)];
  return listItem({ fault }, fault === view.selected?.fault, { "data-key": `fault ${at}`, "data-fault": at }, line, fault.message);
}

function findingItem(finding, isGrouped) {
  const line = [
    make("b", {}, capital(finding.place)),
    finding.label && make("span", { class: "soft" }, finding.label),
    finding.suspects.slice(0, 3).map(({ column }) => make("mark", {}, `${column}: ${cellOf(finding, column) || "empty"}`)),
    !isGrouped && verdictTag(finding.verdict),
    decisionTag(finding),
    make("span", { class: "score" }, showScore(finding.score)),
  ];
  const attributes = { "data-key": `row ${finding.row}`, "data-row": finding.row };
  return listItem({ finding }, finding === view.selected?.finding, attributes, line, finding.reason);
}

// The first of some items, at least `least`, and a button that shows more.
function opened(key, items, least, noun) {
  const count = Math.max(view.shown.get(key) ?? 0, least);
  const open = () => { view.shown.set(key, count + PAGE); render(); };
  const more = items.length > count && make("div", { class: "more", "data-key": `more ${key}` },
    button(`Show more (${counted(items.length - count, noun)})`, open, { class: "link", "data-key": "more" }));
  return [items.slice(0, count), more];
}

function groupItems(key, findings, isAlone) {
  const first = isAlone || DATA.listed <= SHORT_LIST ? PAGE : FIRST_OF_GROUP;
  const [shown, more] = opened(`group ${key}`, findings, Math.max(first, findings.indexOf(view.selected?.finding) + 1), "row");
  const isCurrent = key === view.selected?.group;
  const decideAll = () => select({ group: key, findings: findings.filter((finding) => isCurrent || passesFilters({ finding })) });
  const size = isCurrent ? findings.length : findings.filter((finding) => passesFilters({ finding })).length;
  const heading = (key || findings.length > 1) && make("div", { class: "group", "data-key": `group ${key}`, "aria-current": isCurrent },
    make("h3", {}, key ? findings[0].cause : "All listed rows"),
    size > 1 && button(`Decide all ${size.toLocaleString("en")}`, decideAll, { class: "link", "data-key": "all" }),
    key && verdictTag(findings[0].verdict));
  return [withDetail(heading, isCurrent), shown.map((finding) => findingItem(finding, key)), more];
}

function emptyList() {
  if (view.count) return make("p", { class: "empty soft" }, "No flagged row matches.");
  const count = Math.min(10, DATA.findings.length);
  return make("div", { class: "empty" },
    make("p", {}, DATA.listed ? "The cut is above every row." : "No row lies above the cut."),
    count > 0 && button(`Show the ${count} strangest anyway`, () => moveCut(count)));
}

function showList() {
  const [faults, groups] = [listedFaults(), listedGroups()];
  const own = [...groups.keys()].indexOf(selectedFindings().map(groupKey)[0]);
  const [shown, more] = opened("groups", [...groups], Math.max(PAGE, own + 1), "cause");
  fill(byId("list"),
    faults.length > 0 && make("div", { class: "group", "data-key": "faults" }, make("h3", {}, "Faults that one decision settles")),
    faults.map(faultItem),
    groups.size ? shown.map(([key, findings]) => groupItems(key, findings, groups.size === 1)) : emptyList(),
    more);
  if (!detailPane.isConnected) byId("findings").append(detailPane);
}

function showVerdicts() {
  byId("verdicts").hidden = !view.count;
  fill(byId("verdicts"), Object.entries(VERDICTS).map(([verdict, words]) => {
    const count = flaggedFindings().filter((finding) => finding.verdict === verdict).length;
    const onclick = () => { view.verdict = view.verdict === verdict ? null : verdict; refilter(); };
    return make("button", { class: verdict, "aria-pressed": view.verdict === verdict, onclick },
      make("b", {}, count.toLocaleString("en")), count === 1 || verdict === "unclear" ? words : `${words}s`);
  }));
}
