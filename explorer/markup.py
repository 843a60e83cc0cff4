"""Small pieces of HTML that pages and frames share. The pages' style sheet has their classes."""

from html import escape

_LIGHTEST_TEXT = 0.16  # the luminance that has a contrast of 4.5 with the pages' pale grey


def command_link(text: str, command: str, value: str = "") -> str:
    """Return a link that sends a command, as a control does."""
    return f'<command-link sends="{command}" value="{escape(value)}">{escape(text)}</command-link>'


def math(html: str) -> str:
    return f'<span class="math">{html}</span>'


def fraction(top: str, bottom: str) -> str:
    return f'<span class="fraction"><span>{top}</span><span>{bottom}</span></span>'


def coloured(html: str, colour: str) -> str:
    """Return bold words in a colour, which is darkened if they would be hard to read."""
    channels = [byte / 255 for byte in bytes.fromhex(colour[1:7])]
    while _luminance(channels) > _LIGHTEST_TEXT:
        channels = [0.97 * each for each in channels]
    return f'<b style="color:#{bytes(int(255 * each) for each in channels).hex()}">{html}</b>'


def _luminance(channels: list[float]) -> float:
    """Return a colour's relative luminance, as WCAG defines it."""
    red, green, blue = (((each + 0.055) / 1.055) ** 2.4 for each in channels)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def slider_note(formula: str, meaning: str) -> str:
    return f"{math(formula)}<br><small>{meaning}</small>"
