"""Alembic runs this file. The caller has opened, and locked, the transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
