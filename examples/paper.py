"""What the scripts in this folder share.

They redraw the figures and tables of Fieldsend and Everson's "Multi-objective Supervised
Learning". Each uses the server at SKERRY_URL, or else starts its own.
"""

import argparse
import os
import warnings
from pathlib import Path

from skerry import Client, SkerryWarning

# The paper scores its fronts on their training rows, which Skerry warns of at every choice.
warnings.filterwarnings("ignore", ".*without cross-validation", SkerryWarning)


def arguments(description, generations, data_sets=()):
    parser = argparse.ArgumentParser(description=description)
    if data_sets:
        parser.add_argument("data", type=Path, help="holds NAME.train.csv and NAME.test.csv")
        parser.add_argument("--names", nargs="+", default=data_sets, help="the data sets to use")
    parser.add_argument("--generations", type=int, default=generations)
    parser.add_argument("--output", type=Path, default=Path("figures"), help="a folder")
    options = parser.parse_args()
    options.search = {"preset": "paper", "generations": options.generations}
    return options


def connect():
    return Client() if os.environ.get("SKERRY_URL") else Client.local()


def save(figure, number, title, options):
    options.output.mkdir(parents=True, exist_ok=True)
    path = options.output / f"figure_{number}.html"
    figure.update_layout(title=f"Figure {number}. {title}", template="plotly_white", margin_t=90)
    figure.write_html(path, include_plotlyjs="directory", config={"showSendToCloud": False})
    print(f"Wrote {path}")


def print_table(title, header, rows):
    print(title)
    for first, *rest in [header, *rows]:
        print(f"{first:<24}" + "".join(f"{cell:>12}" for cell in rest))
