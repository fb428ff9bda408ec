"""PostgreSQL connections."""

from shipscan._model import advice
from shipscan._model.rules import Library

LIBRARY = Library(
    "psycopg psycopg2",
    handles=[
        advice.database(
            "psycopg.Connection psycopg2.extensions.connection",
            "psycopg.connect psycopg2.connect",
            lambda connection: not connection.closed,
        )
    ],
)
