"""Draw docs/speed.svg from the tables of docs/speed.md, where alone the figures stand.

python benchmarks/plot.py
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

PAGE = Path(__file__).parents[1] / "docs/speed.md"


def table(heading):
    """The first table under a heading, by its first column, with numbers where there are any."""
    section = PAGE.read_text("utf-8").split(f"# {heading}\n")[1]
    lines = next(part for part in section.split("\n\n") if part.startswith("|")).splitlines()
    names, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    cells = pd.DataFrame(rows, columns=names).set_index(names[0])
    return cells.apply(lambda column: pd.to_numeric(column.str.replace(",", ""), "coerce"))


def draw_speeds(axes):
    speeds = table("Beside the peers")[::-1]
    axes.hlines(speeds.index, speeds["Peer's"], speeds["Pairs a second"], color="0.8", zorder=0)
    axes.plot(speeds["Pairs a second"], speeds.index, "o", label="treekernels")
    smoothed = speeds.index.str.contains("SPTK")
    for peer, mark, rows in (
        ("KeLP", "s", speeds[smoothed]),
        ("SVM-Light-TK", "^", speeds[~smoothed]),
    ):
        axes.plot(rows["Peer's"], rows.index, mark, label=peer)
    for name, row in speeds.iterrows():
        middle = (row["Peer's"] * row["Pairs a second"]) ** 0.5
        axes.text(middle, name, f"{row['Ratio']:.0f}×", ha="center", va="bottom")
    axes.set(xscale="log", xlabel="Tree pairs a second, one core", ymargin=0.12)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)


def draw_landmarks(accuracy, time):
    rows = table("Landmarks")
    rows["Seconds"] = rows["Kernel, seconds"] + rows["Training, seconds"]
    exact, rows = rows.iloc[-1], rows[:-1]
    counts = [int(count.replace(",", "")) for count in rows.index]
    for axes, column in ((accuracy, "Test"), (accuracy, "Cross-validated"), (time, "Seconds")):
        [line] = axes.plot(counts, rows[column], "o-", label=column)
        axes.axhline(exact[column], color=line.get_color(), linestyle=":")
        axes.set(xscale="log", xlabel="Landmarks (dotted: the exact kernel)")
    accuracy.set(ylabel="Accuracy on UIUC, %")
    accuracy.legend(frameon=False)
    time.set(ylabel="Seconds for the kernel and training", ylim=0)


def main():
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure, axes = plt.subplots(1, 3, figsize=(11, 3.2), width_ratios=[3, 2, 2], layout="tight")
    draw_speeds(axes[0])
    draw_landmarks(*axes[1:])
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
