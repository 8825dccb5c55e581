"""Turning an agent's text into styled pieces, without Qt: Markdown, and the colours of code."""
