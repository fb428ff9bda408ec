"""The MongoDB client."""

from shipscan._model import advice
from shipscan._model.rules import Library

_CLIENTS = "pymongo.synchronous.mongo_client.MongoClient pymongo.mongo_client.MongoClient"

LIBRARY = Library("pymongo", handles=[advice.database(_CLIENTS, "pymongo.MongoClient", reconnects=True)])
