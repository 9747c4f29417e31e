"""The benchmark's baseline: check the token, run the statement, and remember nothing."""

import asyncio
import sys
from pathlib import Path

import sqlalchemy as sa
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from hermes_evidence._kit import documents
from hermes_operator.daemon.tokens import Introspector
from hermes_operator.settings import Settings
from hermes_operator.store.database import database_url

settings = documents.load(sys.argv[1], Settings)
add, introspector = settings.capabilities["add"], Introspector(settings.introspection)
engine = sa.create_engine(database_url(add.database, Path()))


def insert(values: dict[str, int]) -> None:
    with engine.begin() as connection:
        connection.execute(sa.text(add.statement), values)


async def call(request: Request) -> JSONResponse:
    await introspector.authenticate(request.headers.get("authorization"))
    await asyncio.to_thread(insert, (await request.json())["input"])
    return JSONResponse({"status": "completed"})


app = Starlette(routes=[Route("/v1/tools/aip_call", call, methods=["POST"])])
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]), log_level="warning")
