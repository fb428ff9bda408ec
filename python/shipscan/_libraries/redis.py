"""The Redis client."""

from shipscan._model import advice
from shipscan._model.rules import Library

LIBRARY = Library(
    "redis", handles=[advice.database("redis.client.Redis", "redis.Redis redis.from_url", reconnects=True)]
)
