import board

RULES = "Quote the tide table, and never promise a berth. " * 110


def system_text():
    return f"You answer the harbour's radio.\nBerths free right now: {board.free_berths()}.\n{RULES}"
