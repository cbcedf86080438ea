"""Serving the page, the API reference and their files. None of them needs a key."""

import json
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from skerry_schema import words
from skerry_service.web.assets import PLOTLY, STATIC, SWAGGER_UI, policy


class PageFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        rules = policy("'self'", "'self'", "connect-src 'self'", "frame-ancestors 'none'")
        response.headers["Content-Security-Policy"] = rules
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "no-referrer"
        # Always revalidated, so that an upgrade never mixes old modules with new.
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount(app: FastAPI) -> None:
    """Adds `/`, `/docs` and `/static`. Build the app with `docs_url=None`."""
    _add_file(app, "/", STATIC / "index.html")
    _add_file(app, "/docs", STATIC / "docs.html")
    _add_file(app, "/static/plotly.min.js", PLOTLY)
    for name in ("swagger-ui-bundle.js", "swagger-ui.css"):
        _add_file(app, f"/static/{name}", SWAGGER_UI / name)
    app.add_route("/static/js/words.js", _words, include_in_schema=False)
    app.mount("/static", PageFiles(directory=STATIC))


async def _words(_: Request) -> Response:
    """The server's names for things, as a module, so that the page has no copy of them."""
    tables = {name: table for name, table in vars(words).items() if name.isupper()}
    module = "".join(f"export const {name} = {json.dumps(t)};\n" for name, t in tables.items())
    return Response(module, headers={"Cache-Control": "no-cache"}, media_type="text/javascript")


def _add_file(app: FastAPI, route: str, file: Path) -> None:
    folder = PageFiles(directory=file.parent, follow_symlink=True)

    async def serve(request: Request) -> Response:
        return await folder.get_response(file.name, request.scope)

    app.add_route(route, serve, include_in_schema=False)
