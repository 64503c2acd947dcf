"""From the faults of modelled loads to findings: one cause, one finding."""
