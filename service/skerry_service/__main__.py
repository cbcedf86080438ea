"""`python -m skerry_service` serves with the settings in the environment."""

import sys

from pydantic import ValidationError

from skerry_schema.errors import Refusal
from skerry_service.config.settings import Settings
from skerry_service.server import serve

if __name__ == "__main__":
    try:
        serve(Settings())
    except (Refusal, ValidationError) as error:
        sys.exit(str(error))
