"""TensorboardX's writer."""

from shipscan._model import advice
from shipscan._model.rules import Library

LIBRARY = Library("tensorboardX", handles=[advice.event_writer("tensorboardX.writer.SummaryWriter")])
