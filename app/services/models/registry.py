"""The models by name. Each is imported when it is first wanted."""

from importlib import import_module

from app.errors import NotFoundError
from app.services.models.binding import Binding
from app.vocabulary import MODELS


def binding_of(model: str) -> Binding:
    """Return a model's binding, importing its code on first use."""
    if model not in MODELS:
        raise NotFoundError(f'There is no model "{model}". The models are {", ".join(MODELS)}.')
    binding: Binding = import_module(f"app.services.models.{model}").BINDING
    return binding
