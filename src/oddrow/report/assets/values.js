// What is typed for a cell, read as its column would read it.
// A decision holds the value in machine form: 1234.5, 2024-05-18 or 17:25:00.

const COLUMN_AT = new Map(DATA.names.map((name, at) => [name, at]));
const PLAIN_NUMBER = /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MONTHS = "January February March April May June July August September October November December".split(" ");

const acceptedIn = (column) => DATA.accepted[COLUMN_AT.get(column)] ?? { kind: "text" };
const hasDecimalComma = ({ kind, spelling }) => kind === "number" && spelling === ",";
const twoDigits = (number) => String(number).padStart(2, "0");

// The column's own decimal mark is tried first, so that 1.250 among 2.233,50 is over a thousand.
function readNumber(text, accepted) {
  const bare = text.replace(accepted.unit ?? "", "").replace("−", "-").replace(/^\+/, "").trim().replace(/^- /, "-");
  const [own, other] = hasDecimalComma(accepted) ? [",", "."] : [".", ","];
  for (const [decimal, group] of [[own, other], [other, own]]) {
    const shape = new RegExp(`^-?(\\d*|[1-9]\\d{0,2}([${group}' ]\\d{3})+)([${decimal}]\\d*)?(e[-+]?\\d+)?$`, "i");
    const value = bare.replace(new RegExp(`[${group}' ]`, "g"), "").replace(",", ".").replace(/\.$/, "");
    if (!shape.test(bare) || !PLAIN_NUMBER.test(value) || !Number.isFinite(Number(value))) continue;
    const [low, high] = accepted.range ?? [-Infinity, Infinity];
    if (Number(value) < low || Number(value) > high) return { problem: `lies outside ${low} to ${high}, which the column can hold` };
    if (accepted.range && /e/i.test(value)) return { problem: "has an exponent; write the digits out" };
    const size = Number(value).toLocaleString("en", { maximumSignificantDigits: 15 }).replaceAll(",", " ").replace(".", own);
    return { value, reading: text.includes(other) && `Read as ${size}; this column has a decimal ${own === "," ? "comma" : "point"}.` };
  }
  return { problem: "is not a number" };
}

function readTime(text) {
  const [, hour, minute, second = "00"] = text.match(/^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/) ?? [];
  return hour ? { value: `${twoDigits(hour)}:${minute}:${second}` } : { problem: "is not a time, such as 17:25" };
}

// The year, month and day of 2024-05-18, of 18 May 2024, or of 18/05/2024 in the column's order.
function dateParts(text, { spelling }) {
  const parts = text.split(/[-/., ]+/);
  if (parts.length !== 3) return [];
  const named = parts.findIndex((part) => /^[a-z]{3,}$/i.test(part));
  if (named >= 0) {
    const [name] = parts.splice(named, 1);
    const month = 1 + MONTHS.findIndex((each) => each.toLowerCase().startsWith(name.toLowerCase()));
    return parts[0].length === 4 ? [parts[0], month, parts[1]] : [parts[1], month, parts[0]];
  }
  if (parts[0].length === 4) return parts;
  return { "%d": [parts[2], parts[1], parts[0]], "%m": [parts[2], parts[0], parts[1]] }[spelling?.slice(0, 2)] ?? [];
}

function readDate(text, accepted) {
  const [, calendar, clock] = text.match(/^(.*?)(?:[ T](\d+:[\d:]+)Z?)?$/s);
  const [year, month, day] = dateParts(calendar, accepted);
  const date = `${year}-${twoDigits(month)}-${twoDigits(day)}`;
  const time = clock ? readTime(clock).value : "";
  const isReal = /^(?!0000)\d{4}-\d\d-\d\d$/.test(date) && new Date(date).toJSON()?.startsWith(date);
  if (!isReal || time === undefined) return { problem: "is not a date, such as 2024-05-18" };
  if (time && accepted.isWholeDay) return { problem: "has a time, which the column cannot hold" };
  const inWords = `${Number(day)} ${MONTHS[month - 1]} ${year} ${time}`.trim();
  return { value: `${date} ${time}`.trim(), reading: `That is ${inWords}, and is written like the column's other dates.` };
}

function readChoice(text, { choices }) {
  const value = choices.includes(text) ? text : choices.find((each) => each.toLowerCase() === text.toLowerCase());
  return value ? { value } : { problem: `is not one of ${choices.slice(0, 20).join(", ")}` };
}

const READERS = { number: readNumber, date: readDate, time: readTime, choice: readChoice, text: (value) => ({ value }) };

// Gives the `value`, perhaps with words for its `reading`, or else a `problem`.
function readValue(text, column) {
  const accepted = acceptedIn(column);
  if (!text.trim()) return { problem: "is only spaces; to empty the cell, blank it" };
  return READERS[accepted.kind](text.trim().toWellFormed(), accepted);
}

// A decision's value as a person would type it in this column.
const typedForm = (value, column) =>
  hasDecimalComma(acceptedIn(column)) && PLAIN_NUMBER.test(value) ? value.replace(".", ",") : value;

// What is wrong with a value that came in a file, if anything.
const problemWith = (value, column) => value && readValue(typedForm(value, column), column).problem;
