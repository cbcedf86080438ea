"""HTML with its styles, scripts and data inside it. Text is escaped unless it is `Html`."""

import json
from collections.abc import Iterable
from functools import cache
from html import escape

from skerry_schema.figures import Figure
from skerry_service.web.assets import PLOTLY, STATIC, hash_sources, policy

_DRAW_ALL = """
for (const plot of document.querySelectorAll(".plot")) draw(plot, JSON.parse(plot.dataset.json));
"""


class Html(str):
    """Markup that is safe as it stands."""


def element(selector: str, *children: str, **attributes: str) -> Html:
    """As `element("p.hint", text)`."""
    tag, *classes = selector.split(".")
    attributes |= {"class": " ".join(classes)} if classes else {}
    opening = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    inside = "".join(child if isinstance(child, Html) else escape(child) for child in children)
    return Html(f"<{tag}{opening}>{inside}</{tag}>")


def table(names: list[str], rows: Iterable[Iterable[str]]) -> Html:
    head = element("tr", *(element("th", name) for name in names))
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    return element("div.scroll", element("table.list", head, *body))


def figure_card(figure: Figure) -> Html:
    caption = element("figcaption", element("h2", figure.title), element("p.hint", figure.caption))
    data = json.dumps(figure.figure, separators=(",", ":"), ensure_ascii=False)
    attributes = {"role": "img", "aria-label": figure.title, "data-json": data}
    plot = element("div.plot", **attributes)
    return element("figure.card", caption, plot, _full_names(figure.names))


def _full_names(names: dict[str, str]) -> str:
    if not names:
        return ""
    listing = table(["Short form", "Full name"], names.items())
    return element("details", element("summary", "Names in full"), listing)


def document(title: str, *body: str) -> str:
    head, scripts = _fixed_parts()
    main = element("main", *body)
    scripts = scripts if 'class="plot"' in main else ""  # plotly is most of a file's size
    return f'<!doctype html><html lang="en">{head}{element("title", title)}{main}{scripts}</html>'


@cache
def _fixed_parts() -> tuple[str, str]:
    styles, plotly, drawing = (
        path.read_text(encoding="utf-8")
        for path in (STATIC / "css" / "base.css", PLOTLY, STATIC / "js" / "draw.js")
    )
    drawing += _DRAW_ALL
    rules = policy(hash_sources(plotly, drawing), hash_sources(styles))
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{rules}">'
        f'<link rel="icon" href="data:,"><style>{styles}</style>'
    )
    return head, f'<script>{plotly}</script><script type="module">{drawing}</script>'
