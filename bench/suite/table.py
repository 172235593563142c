"""Prints Markdown tables a line at a time, so that a run that is cut short keeps its rows."""


def print_line(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
