"""Requests' sessions."""

from shipscan._model import advice
from shipscan._model.rules import Library

LIBRARY = Library(
    "requests", handles=[advice.http_client("requests.sessions.Session", "requests.Session requests.session", "*")]
)
