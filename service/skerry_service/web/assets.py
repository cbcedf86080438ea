"""The page's files, and what a content security policy must allow for plotly."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

STATIC = Path(__file__).parent / "static"
PLOTLY = Path(str(files("plotly"))) / "package_data" / "plotly.min.js"
SWAGGER_UI = Path(str(files("fastapi_offline"))) / "static"


def hash_sources(*inline: str) -> str:
    """The policy's sources that allow exactly these inline scripts or styles."""
    digests = (b64encode(sha256(text.encode()).digest()).decode() for text in inline)
    return " ".join(f"'sha256-{digest}'" for digest in digests)


@cache
def plotly_styles() -> str:
    """Plotly adds an empty style sheet, which it fills by script, and one for its maps."""
    sheets = re.findall(r"textContent=`(\.maplibregl[^`]*)`", PLOTLY.read_text(encoding="utf-8"))
    return hash_sources("", *sheets)


def policy(scripts: str, styles: str, *more: str) -> str:
    # Plotly draws heat maps, and saves pictures, through data and blob addresses.
    return "; ".join(
        [
            "default-src 'none'",
            f"script-src {scripts}",
            f"style-src {styles} {plotly_styles()}",
            "img-src 'self' data: blob:",
            "base-uri 'none'",
            "form-action 'none'",
            *more,
        ]
    )
