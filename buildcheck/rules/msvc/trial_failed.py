"""A tiny extension does not build or import.

`buildcheck env --trial` compiles, links and imports a small module with the tools that the build would use. A failure
whose cause is recognised is reported under that cause's rule; this one is for the rest.

What to do: Read the tool's own words in the finding. No project is involved, so the fault lies with the machine.
"""
