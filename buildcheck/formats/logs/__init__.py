"""From the bytes of a log, however it was saved, to the clean lines that are worth a close look."""
