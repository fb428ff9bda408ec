"""urllib3's pools of connections."""

from shipscan._model import advice
from shipscan._model.rules import Library

_POOLS = "urllib3.poolmanager.PoolManager urllib3.connectionpool.ConnectionPool"

LIBRARY = Library(
    "urllib3", handles=[advice.http_client(_POOLS, "urllib3.PoolManager urllib3.connection_from_url", "dill")]
)
