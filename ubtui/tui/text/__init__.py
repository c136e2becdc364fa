"""Styled text, with no widget and no state: lines, code, scores and file names."""
