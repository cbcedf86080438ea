"""Alembic's entry point. `Database.migrate` hands over a connection in a write transaction."""

from alembic import context

from skerry_service.storage.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
)
context.run_migrations()
