"""HTTPX's clients."""

from shipscan._model import advice
from shipscan._model.rules import Library

LIBRARY = Library("httpx", handles=[advice.http_client("httpx.Client httpx.AsyncClient")])
