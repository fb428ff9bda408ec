"""aiohttp's client."""

from shipscan._model import advice
from shipscan._model.rules import Library

LIBRARY = Library("aiohttp", handles=[advice.http_client("aiohttp.client.ClientSession", "aiohttp.ClientSession")])
