"""Record the API as it is now: `python -m tests.compatibility.snapshot_openapi`.

Read the difference before committing it. Anything may be added; nothing may change or go.
"""

import json
from pathlib import Path

from skerry_service.app import create_app
from skerry_service.backend import Backend
from skerry_service.settings import Settings

SNAPSHOT = Path(__file__).with_name("openapi.json")


def current_document():
    never_opened = Backend(Settings(database_url="sqlite:///unused.db"))
    document = create_app(never_opened).openapi()
    return document | {"info": document["info"] | {"version": "any"}}


if __name__ == "__main__":
    SNAPSHOT.write_text(json.dumps(current_document(), indent=1, sort_keys=True) + "\n")
