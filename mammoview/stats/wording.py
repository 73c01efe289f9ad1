"""Figures as text."""

import math

NO_FIGURE = "\N{EN DASH}"


def figure(value: float | None, decimals: int = 3) -> str:
    if value is None or math.isnan(value):
        return NO_FIGURE
    return f"{value if abs(value) > 1e-12 else 0:.{decimals}f}"


def p_value(p: float | None) -> str:
    """Four decimals, so that 0.0496 and 0.0504 do not look alike."""
    return "< 0.0001" if p is not None and p < 1e-4 else figure(p, 4)
