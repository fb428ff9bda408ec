"""Hugging Face's pipelines and trainer."""

from shipscan._model.rules import Library

LIBRARY = Library("transformers", seen_through="transformers.pipelines.base.Pipeline transformers.trainer.Trainer")
