// What is typed for a cell, read as its column would read it.
// A decision holds the value in machine form: 1234.5, 2024-05-18 or 17:25:00. A moment without
// an offset is in UTC.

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
    // The page's own counts are written 1,400, so that is never left unexplained.
    const isAmbiguous = text.includes(other) || /,\d{3}$/.test(bare);
    return { value, reading: isAmbiguous && `Read as ${size}; this column has a decimal ${own === "," ? "comma" : "point"}.` };
  }
  return { problem: "is not a number" };
}

function readTime(text, { isDuration } = {}) {
  const [, hours, minute, second = "00", half] = text.match(/^(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?$/i) ?? [];
  if (!hours || hours > (half ? 12 : isDuration ? Infinity : 23)) return { problem: "is not a time, such as 17:25" };
  const hour = half ? (hours % 12) + 12 * /p/i.test(half) : hours;
  return { value: `${twoDigits(hour)}:${minute}:${second.replace(/\.0+$/, "")}` };
}

// The year, month and day of 2024-05-18, of 18 May 2024, or of 18/05/2024 in the column's order.
function dateParts(text, { spelling }) {
  const parts = text.match(/^(\d{4})(\d\d)(\d\d)$/)?.slice(1) ?? text.split(/[-/., ]+/);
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

const DATE_CLOCK_ZONE = /^(.*?)(?:,?[ T](\d+:[\d:.]+(?: ?[ap]m)?) ?(Z|UTC|[-+](?:0\d|1[0-4])(?::?[0-5]\d)?)?)?$/is;
// As +01:00, or "" for UTC.
const offsetOf = (zone = "") => (/[1-9]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "");
const inUtc = (moment) => new Date(moment.replace(" ", "T")).toJSON().replace("T", " ").replace(/(\.000)?Z/, "");

// Among times with offsets, one without could mean either clock, so it is refused.
function readDate(text, accepted) {
  const [, calendar, clock, zone] = text.match(DATE_CLOCK_ZONE);
  const [year, month, day] = dateParts(calendar, accepted);
  const date = `${year}-${twoDigits(month)}-${twoDigits(day)}`;
  const [time, offset] = [clock ? readTime(clock).value : "", offsetOf(zone)];
  const isReal = /^(?!0000)\d{4}-\d\d-\d\d$/.test(date) && new Date(date).toJSON()?.startsWith(date);
  if (!isReal || time === undefined) return { problem: "is not a date, such as 2024-05-18" };
  if (time && accepted.isWholeDay) return { problem: "has a time, which the column's dates do not" };
  if (offset && !accepted.offset) return { problem: "has an offset from UTC, which the column's times do not" };
  if (!zone && accepted.offset) return { problem: `needs a time and its offset from UTC, as in ${date} ${time || "17:25"}${accepted.offset}` };
  const moment = `${date} ${time}${offset}`.trim();
  const inWords = `${Number(day)} ${MONTHS[month - 1]} ${year} ${time} ${offset && `(UTC${offset})`}`.trim();
  return {
    value: offset && !accepted.keepsOffset ? inUtc(moment) : moment,
    reading: `That is ${inWords}, written like the column's other dates where possible.`,
  };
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
function typedForm(value, column) {
  const accepted = acceptedIn(column);
  if (accepted.offset && /^\d{4}-\d\d-\d\d([ T][\d:.]+)?$/.test(value)) return `${value}${value.includes(":") ? "" : " 00:00:00"} UTC`;
  return hasDecimalComma(accepted) && PLAIN_NUMBER.test(value) ? value.replace(".", ",") : value;
}

// What is wrong with a value that came in a file, if anything.
const problemWith = (value, column) => value && readValue(typedForm(value, column), column).problem;
