"""A language model in a seat, as in examples/pricing/language_model.yaml.

OPENAI_BASE_URL names the endpoint. OPENAI_API_KEY, HANNAN_MODEL and HANNAN_TOKEN_BUDGET are
optional.
"""

import os

import hannan
from hannan.llm import LanguageModelAgent, list_models


def find_model() -> str:
    """Returns HANNAN_MODEL, or else the endpoint's only model."""
    if model := os.environ.get("HANNAN_MODEL"):
        return model
    models = list_models()
    if len(models) != 1:
        raise hannan.HannanError(f"set HANNAN_MODEL to one of the endpoint's models: {models}")
    return models[0]


if __name__ == "__main__":
    try:
        token_budget = int(os.environ.get("HANNAN_TOKEN_BUDGET") or 1_000_000)
        hannan.play(LanguageModelAgent(find_model(), notes=True, token_budget=token_budget))
    except hannan.HannanError as error:
        raise SystemExit(str(error)) from None
