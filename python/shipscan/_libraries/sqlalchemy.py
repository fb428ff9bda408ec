"""SQLAlchemy's engines and sessions."""

from shipscan._model import advice
from shipscan._model.in_source import InSource
from shipscan._model.rules import Library

_HANDLES = "sqlalchemy.engine.base.Engine sqlalchemy.engine.base.Connection sqlalchemy.orm.session.Session"

LIBRARY = Library(
    "sqlalchemy",
    handles=[advice.database(_HANDLES, "sqlalchemy.create_engine sqlalchemy.orm.Session")],
    in_source=InSource(aliases={"sqlalchemy.create_engine.connect": "sqlalchemy.Connection"}),
)
