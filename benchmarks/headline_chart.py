"""Draw docs/speed.svg from the table of neighbour workloads in docs/figures.md."""

from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
SERIES = {
    "oddrow": "#0072b2",
    "fastest of four other libraries (search only)": "#e69f00",
    "scikit-learn": "#8a94a0",
}
LEFT, WIDTH, BAR = 190, 440, 13


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{content}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 2}" fill="{colour}"/>'


def main() -> None:
    page = (DOCS / "figures.md").read_text(encoding="utf-8")
    table = page[page.index("| workload | LOF s |") :].splitlines()[2:7]
    rows = [[cell.strip() for cell in line.split("|")[1:]] for line in table]
    seconds = {row[0]: [float(row[at].split()[0]) for at in (1, 4, 3)] for row in rows}
    longest = max(map(max, seconds.values()))
    parts = [text(10, 20, "Seconds to fit LOF with k = 20, on two cores")]
    for x, (name, colour) in zip((LEFT, LEFT + 85, LEFT + 370), SERIES.items(), strict=True):
        parts += [box(x, 34, BAR - 2, colour), text(x + 16, 44, name)]
    for position, (workload, times) in enumerate(seconds.items()):
        top = 60 + position * 4 * BAR
        parts.append(text(LEFT - 10, top + 1.8 * BAR, workload, "end"))
        for lane, (time, colour) in enumerate(zip(times, SERIES.values(), strict=True)):
            y, length = top + lane * BAR, WIDTH * time / longest
            parts += [box(LEFT, y, length, colour), text(LEFT + length + 5, y + 10, f"{time:.2f}")]
    (DOCS / "speed.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="690" height="320" font-size="12" '
        'font-family="sans-serif" fill="#1f2937">\n<rect width="690" height="320" fill="white"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


if __name__ == "__main__":
    main()
