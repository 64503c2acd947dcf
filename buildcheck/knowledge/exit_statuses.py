"""What the status of a process that died means.

Sources: ntstatus.h; delayimp.h; the C runtime's documentation of abort.
"""

ACCESS_VIOLATION, ILLEGAL_INSTRUCTION, INTERRUPTED = 0xC0000005, 0xC000001D, 0xC000013A
# The program never started.
LOADER_FAILURES = {
    0xC000007B: "a DLL that is damaged or of another architecture",
    0xC0000135: "a DLL that is missing",
    0xC0000138: "an ordinal that is missing",
    0xC0000139: "a function that is missing",
    0xC0000142: "a DLL whose initialisation failed",
}
MEANINGS = {
    **LOADER_FAILURES,
    3: "an abort",
    0x40000015: "an abort",
    0x80000003: "a breakpoint or failed assertion",
    ACCESS_VIOLATION: "an access violation",
    0xC0000006: "a page of a file that could not be read",
    0xC0000017: "a lack of memory",
    ILLEGAL_INSTRUCTION: "an illegal instruction",
    0xC0000094: "a division by zero",
    0xC0000096: "a privileged instruction",
    0xC00000FD: "a stack overflow",
    INTERRUPTED: "Ctrl-C",
    0xC0000374: "heap corruption",
    0xC0000409: "an abort or a failed security check",
    0xC0000417: "an invalid parameter to the C runtime",
    0xC06D007E: "a delay-loaded DLL that is missing",
    0xC06D007F: "a delay-loaded function that is missing",
    0xE06D7363: "a C++ exception that nothing caught",
}


def is_exception_code(status: int) -> bool:
    """A program's own statuses are small numbers, or small negative ones."""
    return 0xFFFF < status < 0xFFFF0000


def describe_status(status: int) -> str:
    """Completes "it ended with"."""
    code = f"0x{status:08X}" if status > 0xFFFF else f"exit status {status}"
    return f"{MEANINGS[status]} ({code})" if status in MEANINGS else code
