"""Small pieces of HTML that pages and frames share. The pages' style sheet has their classes."""

from html import escape


def command_link(text: str, command: str, value: str = "") -> str:
    """Return a link that sends a command, as a control does."""
    return f'<command-link sends="{command}" value="{escape(value)}">{escape(text)}</command-link>'


def math(html: str) -> str:
    return f'<span class="math">{html}</span>'


def fraction(top: str, bottom: str) -> str:
    return f'<span class="fraction"><span>{top}</span><span>{bottom}</span></span>'


def coloured(html: str, colour: str) -> str:
    return f'<b style="color:{colour}">{html}</b>'


def slider_note(formula: str, meaning: str) -> str:
    return f"{math(formula)}<br><small>{meaning}</small>"
