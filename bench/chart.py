#!/usr/bin/env python3
"""Draws an SVG bar chart of how many times faster than its peer each case ran, when warm."""

import argparse
import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from rows import Peer

WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 820, 190, 70, 64, 24, 16
COLOURS = ("#2f6fbf", "#2a9273", "#b8741a", "#8458b3")


@dataclass(frozen=True)
class Bar:
    name: str
    peer: str
    ratio: float


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(content)}</text>'


def draw(bars: list[Bar], device: str) -> str:
    """The axis is logarithmic and bars start at 1, so that a loss points left."""
    low = min(0.0, *(math.log10(bar.ratio) - 0.05 for bar in bars))
    high = max(1.0, *(math.log10(bar.ratio) for bar in bars))
    peers = list(dict.fromkeys(bar.peer for bar in bars))
    bottom = TOP + ROW * (len(bars) + len(peers))

    def x(ratio: float) -> float:
        return LEFT + (math.log10(ratio) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 34}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(16, 26, "How many times faster a program runs under Reprise", 'font-size="16" font-weight="bold"'),
        text(16, 46, f"{device}. Warm runs; logarithmic scale.", 'fill="#666"'),
    ]
    for tick in (step * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for step in (1, 3)):
        if low <= math.log10(tick) <= high:
            parts.append(
                f'<path d="M{x(tick):.1f} {TOP + ROW}V{bottom + 4}" stroke="{"#999" if tick == 1 else "#e4e4e4"}"/>'
            )
            parts.append(
                text(x(tick), bottom + 20, f"{tick:g}\N{MULTIPLICATION SIGN}", 'text-anchor="middle" fill="#666"')
            )

    y = TOP
    for index, peer in enumerate(peers):
        colour = COLOURS[index % len(COLOURS)]
        parts.append(text(16, y + 17, f"Against: {peer}", f'font-weight="bold" fill="{colour}"'))
        y += ROW
        for bar in (bar for bar in bars if bar.peer == peer):
            start, end = sorted((x(1), x(bar.ratio)))
            parts.append(text(LEFT - 10, y + 16, bar.name, 'text-anchor="end"'))
            parts.append(
                f'<rect x="{start:.1f}" y="{y + 3}" width="{end - start:.1f}" height="{BAR}" fill="{colour}"/>'
            )
            parts.append(text(end + 6, y + 16, f"{float(f'{bar.ratio:.3g}'):g}\N{MULTIPLICATION SIGN}"))
            y += ROW
    return "\n".join([*parts, "</svg>\n"])


def bars_of_results(path: Path, rows: list[str]) -> tuple[list[Bar], str]:
    results = [
        result
        for result in json.loads(path.read_text())
        if result["group"] in rows or result["name"].startswith(tuple(rows))
    ]
    if not results:
        sys.exit("the results hold none of those rows")
    if unmeasured := [result["name"] for result in results if "warm" not in result["ours"] or not result["best"]]:
        sys.exit(f"these rows failed or have no peer: {', '.join(unmeasured)}")
    bars = [Bar(one["name"], one["peer"], one["best"]["warm"] / one["ours"]["warm"]) for one in results]
    return bars, results[0]["ours"]["device"].split(" ", 1)[1]


def bars_of_page(path: Path) -> list[Bar]:
    """From the first and the Ratio column of its first table."""
    blocks = path.read_text(encoding="utf-8").split("\n\n")
    table = next(block for block in blocks if block.startswith("|"))
    header, _, *rows = ([cell.strip(" *") for cell in line.strip("|").split("|")] for line in table.splitlines())
    return [Bar(row[0], Peer.BARE.value, float(row[header.index("Ratio")])) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file that run.py --json wrote, or docs/applications.md")
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    parser.add_argument("rows", nargs="*", default=["enqueue", "loops"], help="groups, or starts of case names")
    parser.add_argument("--device", default="A GPU", help="its name, for a page")
    options = parser.parse_args()

    if options.results.suffix == ".md":
        bars, device = bars_of_page(options.results), options.device
    else:
        bars, device = bars_of_results(options.results, options.rows)
    options.picture.write_text(draw(bars, device), encoding="utf-8")


if __name__ == "__main__":
    main()
